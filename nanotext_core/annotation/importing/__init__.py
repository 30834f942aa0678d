"""Read any annotation, and harmonise it with our own."""
