"""Tables in; phases, counts, grounding, networks and paths out."""
