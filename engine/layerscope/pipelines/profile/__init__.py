"""The geometry of every layer: from a plan to a profile run, and later results on it."""
