"""What a user gives a command: items, vectors, and how they are read."""
