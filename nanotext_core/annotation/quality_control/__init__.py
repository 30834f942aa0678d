"""Decide from domain counts whether an input is a single prokaryotic genome."""
