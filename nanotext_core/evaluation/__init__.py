"""Accuracy on held-out genomes, and the experiments of the papers."""
