"""A model and items in, layer vectors out."""
