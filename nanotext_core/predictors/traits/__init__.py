"""Phenotypic traits by multi-view learning with calibrated late fusion, following ProTraits."""
