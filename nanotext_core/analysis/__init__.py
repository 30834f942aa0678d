"""Comparisons of genomes and domains, and topics in text."""
