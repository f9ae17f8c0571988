"""What the counts of latent states say."""
