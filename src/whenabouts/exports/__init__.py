"""Moments as tables, clips and pictures."""
