"""Annotation of sequences with Pfam domains."""
