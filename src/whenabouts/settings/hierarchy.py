"""Settings of the language hierarchy (HLN) and of the loss on its coarser levels."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from whenabouts.settings.section import Section

LevelText = Literal[
    "main", "adverbials", "attributives", "main+adverbials", "main+attributives", "adverbials+attributives", "whole"
]
Pooling = Literal["last", "max", "mean"]
DEFAULT_TEXTS: tuple[LevelText, ...] = ("main", "main+adverbials", "whole")


class LevelSettings(Section):
    texts: tuple[LevelText, ...] = Field(default=DEFAULT_TEXTS, min_length=1, max_length=3)
    """The parts of the sentence that each level reads, coarsest first (tables I and II)."""
    fusion: Literal["individual", "joint"] = "individual"
    prediction: Literal["top_down", "bottom_up", "fused", "separate"] = "top_down"
    every_level: bool = True
    """Score every level, or only the one at which the pyramid ends (table III)."""
    pooling: Pooling = "last"
    """How the levels' scores become one at inference."""
    loss: Literal["mi_pul", "pul", "label_smoothing", "ground_truth"] = "mi_pul"
    """Of the coarser levels (table IV)."""
    weight: NonNegativeFloat = 1.0
    """Of each coarser level's loss: λ in HLN eq. 11."""
    prior: float | None = Field(default=0.1, gt=0, lt=1)
    """π, the share of unlabelled candidates that are positive. None estimates it from similarities, per query."""
    risk: Literal["repaired", "printed"] = "repaired"
    """As printed, eq. 10 weights the bag by raw similarities, in one term only, and its clamp passes no gradient."""
    temperature: PositiveFloat = 0.1
    """Of the softmax that weights a bag's candidates."""
    smoothing: float = Field(default=0.1, ge=0, lt=1)

    @property
    def scores_each_level(self) -> bool:
        return self.every_level and self.prediction != "fused"
