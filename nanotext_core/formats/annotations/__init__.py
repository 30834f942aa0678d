"""Domain, count, gene and feature tables."""
