"""CTR eq. 4 and 5: two components fitted to the labels' losses, the lower one being the clean labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch.distributions import Beta, Distribution, Normal

from whenabouts.core.spans import Floats

FEWEST_LOSSES = 8
SMALLEST_VARIANCE = 1e-3
SMALLEST_SEPARATION = 1.0  # between the means, in pooled standard deviations (Ashman's D)
EM_STEPS = 50


@dataclass(frozen=True)
class Mixture:
    """Over losses scaled to 0..1; each array holds the clean component, then the noisy one."""

    family: Literal["gaussian", "beta"]
    shares: Floats
    means: Floats
    variances: Floats

    def densities(self, scaled: Floats) -> Floats:
        """`(losses, 2)`: the terms of eq. 4."""
        values, means, variances = map(torch.from_numpy, (scaled[:, None], self.means, self.variances))
        density: Distribution = Normal(means, variances.sqrt())
        if self.family == "beta":
            size = (means * (1 - means) / variances - 1).clamp(min=0.1)
            density, values = Beta(means * size, (1 - means) * size), values.clamp(0.01, 0.99)
        return self.shares * density.log_prob(values).exp().numpy()

    def posteriors(self, scaled: Floats) -> Floats:
        """`(losses, 2)`: eq. 5."""
        densities = self.densities(scaled) + 1e-300
        return densities / densities.sum(1, keepdims=True)

    @property
    def separation(self) -> float:
        return float((self.means[1] - self.means[0]) / np.sqrt(self.variances.mean()))


def scale(losses: Floats) -> Floats:
    return (losses - losses.min()) / max(float(np.ptp(losses)), 1e-6)


def fit_mixture(scaled: Floats, family: Literal["gaussian", "beta"]) -> Mixture:
    """By EM. Matching each component's mean and variance serves both families."""
    weights = np.column_stack([1 - scaled, scaled])
    for _ in range(EM_STEPS):
        counts = weights.sum(0) + 1e-9
        means = (scaled @ weights / counts).clip(0.01, 0.99)
        variances = np.maximum(((scaled[:, None] - means) ** 2 * weights).sum(0) / counts, SMALLEST_VARIANCE)
        order = means.argsort()
        mixture = Mixture(family, counts[order] / counts.sum(), means[order], variances[order])
        weights = mixture.posteriors(scaled)
    return mixture


def clean_probabilities(losses: Floats, family: Literal["gaussian", "beta"], guarded: bool = True) -> Floats:
    """w of eq. 5. EM finds two components in anything, so where they hardly part, all labels count as clean."""
    if len(losses) < FEWEST_LOSSES or np.ptp(losses) < 1e-6:
        return np.ones(len(losses))
    scaled = scale(losses.astype(float))
    mixture = fit_mixture(scaled, family)
    if not guarded:
        return mixture.posteriors(scaled)[:, 0]
    if mixture.separation < SMALLEST_SEPARATION:
        return np.ones(len(losses))
    # Beyond the two means the wider component would win at both extremes.
    return mixture.posteriors(scaled.clip(*mixture.means))[:, 0]
