"""The genome and domain embedding: its model, training and inference."""
