"""Settings of the published backbones. The defaults suit a CPU; `published.py` holds the papers' sizes."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from whenabouts.settings.section import Section

# Few candidates are right. Starting there spares the first epochs from learning it.
INITIAL_LOGIT = -3.0


def _odd(value: int) -> int:
    if value % 2 == 0:
        raise ValueError("must be odd, so that it has a centre")
    return value


Odd = Annotated[PositiveInt, AfterValidator(_odd)]
Even = Annotated[PositiveInt, Field(multiple_of=2)]


class BackboneSettings(Section):
    width: Even = 32
    text: Literal["sentence", "words"] = "sentence"
    """Take the text encoder's sentence vector, or read its word vectors with an LSTM as the papers do."""
    text_layers: PositiveInt = 1
    two_way: bool = False
    """Whether that LSTM also reads backwards."""
    feed_similarity: bool = True
    """Where rows and sentences share a space, give the network their similarity. No paper does."""


class MapSettings(BackboneSettings):
    """2D-TAN's map of candidates and the convolutions over it."""

    clips: PositiveInt = 32
    """The map's side: every video is cut into this many clips."""
    lengths: tuple[PositiveInt, ...] = Field(default=(8, 4, 4), min_length=1)
    """How many lengths each scale adds. Each scale steps, in start and length, twice as far as the one before."""
    layers: PositiveInt = 2
    kernel: Odd = 5
    divide_by: Literal["share", "count"] = "share"
    """Of valid inputs under the kernel. The published count shrinks the signal, which takes many steps to regrow."""

    @model_validator(mode="after")
    def _lengths_fit(self) -> Self:
        longest = sum(count * 2**scale for scale, count in enumerate(self.lengths))
        if longest > self.clips:
            raise ValueError(f"lengths {self.lengths} reach {longest} clips, but the map has only {self.clips}")
        return self


class TanSettings(MapSettings):
    bins_per_clip: PositiveInt = 1
    """Rows are averaged into this many bins a clip, projected, and only then averaged into the clip."""
    span_features: Literal["pooled", "convolved"] = "pooled"


class MsTanSettings(BackboneSettings):
    clip_seconds: PositiveFloat | None = None
    """None makes a clip of each row."""
    clips: PositiveInt | None = None
    """Instead cut every video into this many clips."""
    bins_per_clip: PositiveInt = 1
    """Rows are averaged into this many bins a clip, projected, and only then averaged into the clip."""
    scales: PositiveInt = 4
    lengths: Even = 8
    """Per scale: the paper's A."""
    layers: PositiveInt = 2
    kernel: Odd = 3
    padded_clips: NonNegativeInt = 0
    """A shorter video is padded to this many clips."""
    mask_layers: bool = True
    """Zero the places of a map that are no span after each gated layer. The authors do so only before the first."""
    normalise_padding: bool = False
    """Count the padding in the statistics of batch normalisation, as the authors do."""
    scale_rows: bool = True
    """Multiply unit rows by the root of their width. The authors do not."""
    head_bias: float | None = INITIAL_LOGIT
    """The logit that candidates start from. None leaves it to chance, near zero, as the authors do."""


class AttendingSettings(BackboneSettings):
    heads: PositiveInt = 2
    dropout: float = Field(default=0.0, ge=0, lt=1)

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} does not divide into {self.heads} heads")
        return self


class CblnSettings(AttendingSettings):
    clips: PositiveInt = 32
    local_windows: tuple[Odd, ...] = Field(default=(1, 3, 5), min_length=1)
    global_pools: tuple[PositiveInt, ...] = Field(default=(1, 2, 4), min_length=1)
    """How many clips each vector of a global context stands for."""


class CtrSettings(MapSettings, AttendingSettings):
    encoder_convolutions: PositiveInt = 4
    encoder_kernel: Odd = 7
