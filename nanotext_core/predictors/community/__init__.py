"""Vectors of community samples, and the variables predicted from them."""
