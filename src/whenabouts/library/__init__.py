"""Encoded videos: the catalogue, indexing, feature files, sketches and upkeep."""
