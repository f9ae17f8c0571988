"""What the curves of a profile say."""
