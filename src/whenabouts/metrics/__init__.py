"""Recall, mAP, highlights and the blind baseline."""
