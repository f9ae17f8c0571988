"""Token vectors in; a trained CRF-VAE and decoded states out."""
