"""Everything that decides how a model is built and trained."""

from typing import Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from whenabouts.settings.backbones import CblnSettings, CtrSettings, MsTanSettings, TanSettings
from whenabouts.settings.compact import CompactSettings
from whenabouts.settings.hierarchy import LevelSettings
from whenabouts.settings.section import Section
from whenabouts.settings.teaching import TeachingSettings


class Settings(Section):
    backbone: str = "compact"
    """`compact`, `2d-tan`, `ms-2d-tan`, `cbln`, `ctr`, the name of an installed entry point, or `module:Class`."""
    hierarchy: bool = False
    co_teaching: bool = True
    objective: Literal["likelihood", "iou"] = "likelihood"
    """One distribution over the candidates, or the papers' cross-entropy of each against its scaled IoU.

    Co-teaching follows it: across `folds` with a model of the labels' errors, or CTR as set under `teaching`.
    """
    latitude: float = Field(default=0.5, ge=0, lt=1)
    """Under the likelihood objective, the power of a network's own belief in choosing among the spans near a label."""
    folds: int = Field(default=4, ge=2, le=20)
    iou_range: tuple[NonNegativeFloat, PositiveFloat] = (0.5, 1.0)
    """The IoUs that the IoU objective scales to 0 and 1 (HLN eq. 2)."""
    negatives: float = Field(default=0.2, ge=0, le=1)
    """The share of batches that also ask their queries of windows that do not hold them."""
    presence_head: bool = True
    """Give a backbone that scores only spans a head that learns from those whether the query is there at all."""

    text_encoder: str | None = None
    """A hub name, a folder or a GloVe file. None takes the features' own encoder, else MiniLM."""
    whole_videos: bool = False
    """Show the network whole videos, as the papers do, instead of cutting long ones into windows."""
    suppression: float = Field(default=0.5, ge=0, lt=1)
    """The most that a moment may overlap a better one."""

    holdout: float = Field(default=0.15, ge=0, le=0.5)
    epochs: PositiveInt | None = None
    """None trains until the held-out score stalls; a number runs that many, and keeps the best."""
    patience: PositiveInt = 2
    batch_size: PositiveInt = 48
    queries_per_pass: PositiveInt | None = None
    """Split each batch and accumulate its gradient, to fit in memory."""
    learning_rate: PositiveFloat = 4.5e-3
    plateau_decay: float = Field(default=1.0, gt=0, le=1)
    """Multiplies the learning rate whenever the held-out score has stalled for `patience` epochs."""
    weight_decay: NonNegativeFloat = 0.5
    clip_norm: PositiveFloat | None = None
    average_weights: bool = True
    precision: Literal["auto", "float32"] = "auto"
    """`auto` uses bfloat16 where the hardware has it and the network is large enough to gain."""

    compact: CompactSettings = CompactSettings()
    tan: TanSettings = TanSettings()
    ms_tan: MsTanSettings = MsTanSettings()
    cbln: CblnSettings = CblnSettings()
    ctr: CtrSettings = CtrSettings()
    custom: dict[str, JsonValue] = Field(default_factory=dict)
    """The settings of a backbone from another package."""
    levels: LevelSettings = LevelSettings()
    teaching: TeachingSettings = TeachingSettings()

    @model_validator(mode="after")
    def _check_iou_range(self) -> Self:
        if not self.iou_range[0] < self.iou_range[1] <= 1:
            raise ValueError("iou_range must rise, and end at 1 or below")
        return self
