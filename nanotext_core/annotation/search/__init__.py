"""The profile HMM search."""
