"""From embedded genomes to answers. Each module holds one model's fit and predict."""
