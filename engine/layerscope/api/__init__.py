"""The functions that users call. Each gives its work to a pipeline, and opens the result."""
