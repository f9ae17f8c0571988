"""Readers that give proteins or DNA."""
