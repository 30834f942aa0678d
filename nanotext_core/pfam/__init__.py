"""Pfam families, clans, overlap resolution and profile library files."""
