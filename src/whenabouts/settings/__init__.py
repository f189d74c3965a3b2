"""Typed settings, presets and fitted constants."""
