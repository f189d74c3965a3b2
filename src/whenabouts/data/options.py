"""Where the labels' videos are: the options that the verbs which join labels with rows share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, Unpack, cast

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath, listed
from whenabouts.labels.options import Reading, ReadingOptions
from whenabouts.video.names import videos_in


class SourceOptions(ReadingOptions, total=False):
    """The keywords of the verbs that join labels with their videos. Those of `whenabouts.labels.Reading` work too.

    Args:
        videos: The folder that holds the videos, the one video, or a list of files. They are encoded on first use.
        features: Feature files to use instead, joined along their width.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        encoder: A CLIP or SigLIP model, by hub name or folder; for `features`, the one that made them.
        skip_missing: Leave out the labels whose videos are missing, rather than refuse them all.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.
    """

    videos: StrPath | Sequence[StrPath] | None
    features: StrPath | Sequence[StrPath]
    library: StrPath | None
    encoder: str | None
    skip_missing: bool
    device: str | None  # a verb acts on it through `on_device`


@dataclass(frozen=True)
class Source:
    """Where the labels' videos are: a folder of video files, or feature files."""

    videos: StrPath | Sequence[StrPath] | None = None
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
        videos = given.pop("videos", None)
        reading = {option.name: given.pop(option.name) for option in fields(Reading) if option.name in given}
        return cls(**given, videos=videos, reading=Reading(**reading, videos=_one_path(videos)))

    @property
    def video_folder(self) -> StrPath | None:
        """None where the videos are listed one by one, or there are none."""
        return _one_path(self.videos)

    def available_videos(self) -> dict[str, Path]:
        """The files of `videos`, by the names that labels are matched with."""
        if self.video_folder is None:
            return {str(file): Path(file) for file in listed(self.videos or ())}
        if not (available := videos_in(folder := Path(self.video_folder))):
            raise WhenaboutsError(f"{folder}: {'it holds no videos' if folder.exists() else 'no such folder'}")
        return available

    @property
    def feature_paths(self) -> list[StrPath]:
        return listed(self.features or ())


def _one_path(videos: StrPath | Sequence[StrPath] | None) -> StrPath | None:
    return None if isinstance(videos, list | tuple) else cast(StrPath | None, videos)
