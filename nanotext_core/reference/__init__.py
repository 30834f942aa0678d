"""The reference genomes, a query's neighbourhood among them, and the calibration set."""
