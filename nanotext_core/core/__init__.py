"""Errors, statuses and the in-memory records that every other package shares."""
