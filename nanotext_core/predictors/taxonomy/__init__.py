"""GTDB lineages with a calibrated confidence for each rank."""
