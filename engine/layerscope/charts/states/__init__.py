"""Charts of latent states."""
