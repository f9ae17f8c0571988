"""Charts of profiles."""
