"""FASTA, GenBank, GFF3 and sourmash signatures."""
