"""The one extractor: a model and items in, cached vectors out."""
