"""Builds cache/gallery: slim runs from its recipe, and the findings that Home draws from them."""
