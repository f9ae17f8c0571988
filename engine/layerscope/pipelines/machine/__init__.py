"""Where the work is done: what it needs of a machine, and its tasks here or on a cluster."""
