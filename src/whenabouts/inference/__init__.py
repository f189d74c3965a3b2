"""A model, its folder, and the one decoder."""
