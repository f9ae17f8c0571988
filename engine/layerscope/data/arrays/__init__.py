"""Files that hold arrays. `vectors` works out what their axes mean."""
