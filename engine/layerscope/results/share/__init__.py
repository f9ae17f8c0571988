"""What leaves the workspace: exports, captions, methods and the report."""
