"""Readers that give sentences with tagged words."""
