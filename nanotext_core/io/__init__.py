"""Streams, input collection, delimited text, HDF5 and id matching: what every format is built on."""
