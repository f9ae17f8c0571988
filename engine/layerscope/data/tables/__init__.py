"""Readers that give a table of cells, and the step from a table to items."""
