"""Settings of CTR as published: co-teaching under the IoU objective."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from whenabouts.settings.section import Section


class TeachingSettings(Section):
    warm_up: NonNegativeInt | None = None
    """Epochs on the labels as they are. None ends the warm-up when the held-out score first stalls."""
    divide: bool = True
    disagreement: Literal["cosine", "cross_entropy"] = "cosine"
    """What the mixture is fitted on; the paper prints cross-entropy."""
    mixture: Literal["gaussian", "beta"] = "gaussian"
    guard_mixture: bool = True
    """Take all labels as clean where the components hardly part, and hold w level beyond their means. CTR does not."""
    clean_threshold: float = Field(default=0.5, ge=0, le=1)
    """τ1."""
    refine: bool = True
    sharpen_clean: bool = True
    sharpen_noisy: bool = False
    sharpening: Literal["peak", "sum"] = "peak"
    """What eq. 7 preserves; the paper prints a sum of one."""
    temperature: PositiveFloat = 0.5
    """λ."""
    balanced_weights: bool = True
    balancing: Literal["candidates", "terms"] = "candidates"
    """Whether eq. 9 weights a candidate's whole loss or, as printed, its two terms apart."""
    counted_on: Literal["targets", "predictions"] = "targets"
    """Where eq. 9 counts the relevant candidates; the paper prints the predictions."""
    relevant_threshold: float = Field(default=0.55, gt=0, lt=1)
    """τ2."""
    controllers: bool = True
    stages: PositiveInt = 10
