"""Look inside transformers: layer geometry and latent states."""

import os

import lazy_loader

# By default OpenMP's threads spin while they wait, and so starve the one that they wait for when
# another process takes a core. This must be set before torch is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# The names are in __init__.pyi. Each is imported on first use, so that `--help` starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
