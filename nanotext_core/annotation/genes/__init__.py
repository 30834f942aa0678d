"""Gene calling, and the choice of genetic code."""
