"""A run as an object: its tables, views and charts. Opening one needs no model and no torch."""
