"""The inner loops of the domain search, compiled by numba. Names follow the HMMER3 source and papers."""
