"""Where the labels' videos are: the options that the verbs which join labels with rows share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self, Unpack

from whenabouts.core.storage import StrPath, listed
from whenabouts.labels.options import Reading, ReadingOptions


class SourceOptions(ReadingOptions, total=False):
    """The keywords of the verbs that join labels with their videos. Those of `whenabouts.labels.Reading` work too.

    Args:
        videos: The folder that holds the videos, or the one video. They are encoded on first use.
        features: Feature files to use instead, joined along their width.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        encoder: A CLIP or SigLIP model, by hub name or folder; for `features`, the one that made them.
        skip_missing: Leave out the labels whose videos are missing, rather than refuse them all.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.
    """

    videos: StrPath | None
    features: StrPath | Sequence[StrPath]
    library: StrPath | None
    encoder: str | None
    skip_missing: bool
    device: str | None  # a verb acts on it through `on_device`


@dataclass(frozen=True)
class Source:
    """Where the labels' videos are: a folder of video files, or feature files."""

    videos: StrPath | None = None
    features: StrPath | Sequence[StrPath] = ()
    library: StrPath | None = None
    encoder: str | None = None
    skip_missing: bool = False
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of(cls, **options: Unpack[SourceOptions]) -> Self:
        """Build from the flat keywords that the verbs take."""
        given: dict[str, Any] = dict(options)
        given.pop("device", None)
        reading = {option.name: given.pop(option.name) for option in fields(Reading) if option.name in given}
        return cls(**given, videos=reading.get("videos"), reading=Reading(**reading))

    @property
    def feature_paths(self) -> list[StrPath]:
        return listed(self.features or ())
