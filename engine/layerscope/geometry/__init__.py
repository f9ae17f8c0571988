"""Vectors in; neighbours, intrinsic dimension, overlaps and maps out."""
