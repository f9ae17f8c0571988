"""What follows from the items' neighbours. Lists [N, k] hold rows, nearest first, or -1."""
