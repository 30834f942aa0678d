"""Ranking of culture media."""
