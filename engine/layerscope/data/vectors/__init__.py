"""Readers that give vectors which were computed elsewhere."""
