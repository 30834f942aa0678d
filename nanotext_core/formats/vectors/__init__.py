"""Genome vectors as HDF5, NumPy and text files."""
