"""Runs, arrays and the user's marks on disk. Nothing is pickled."""
