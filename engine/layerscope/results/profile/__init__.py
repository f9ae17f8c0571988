"""Reads a profile: its curves and its items."""
