"""What our own processes set before they import anything large. A caller's is left alone."""

import gc


def collect_seldom() -> None:
    """At Python's default, a third of the time to import torch goes to collecting garbage."""
    gc.set_threshold(100_000)
