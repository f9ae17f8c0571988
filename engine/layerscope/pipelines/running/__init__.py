"""What every pipeline needs: tasks, estimates, the record of a run, series."""
