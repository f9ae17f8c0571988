"""The life of a run: its plan, its record, its series, and its reuse."""
