"""Tables of labels, abundances and texts."""
