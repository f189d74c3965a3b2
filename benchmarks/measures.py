"""Measures that several benchmarks share."""

import numpy as np


def auc(is_positive, scores):
    """The chance that a positive outscores a negative; a tie counts half."""
    is_positive, scores = np.asarray(is_positive, bool), np.asarray(scores)
    negatives = np.sort(scores[~is_positive])
    below = sum(np.searchsorted(negatives, scores[is_positive], side).mean() for side in ("left", "right"))
    return float(below / 2 / len(negatives))
