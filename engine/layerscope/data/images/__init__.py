"""Readers that give images."""
