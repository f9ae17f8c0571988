"""Reads latent states: their words, sentences and network."""
