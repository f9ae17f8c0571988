"""Latent states of a layer: from a plan to a states run, and later results on it."""
