"""What a search returns."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple


class Said(NamedTuple):
    """A word of speech, or a line of subtitles or of a transcript."""

    start: float
    """In seconds from the player's zero."""
    end: float
    """In the same seconds."""
    text: str
    """What is said."""


@dataclass(frozen=True, slots=True)
class Moment:
    """A span that a search found, with its score."""

    video: str
    """The file's full path, or the video's id where its features were imported."""
    start: float
    """In seconds from the player's zero."""
    end: float
    """In the same seconds."""
    score: float
    """In 0..1, comparable between videos."""
    matched: Literal["picture", "words"] = "picture"
    """Whether it was seen or said."""
    words: str | None = None
    """What was said there, where that is what matched."""
    video_id: str = ""
    """The video's id in the library."""
    path: Path | None = None
    """None where the features were imported."""
    note: str | None = None
    """Set where the sentence's things are seen, but not its action or its order."""
    recorded: datetime | None = None
    """The time of day at `start`, in this computer's zone; None where that is not known."""
    recorded_from: Literal["metadata", "name"] | None = None
    """What that time was read from."""
    query: str | None = None
    """What was looked for, where a list holds the moments of several queries."""

    def as_dict(self) -> dict[str, str | float | None]:
        return {
            "video": self.video,
            "start": round(self.start, 3),
            "end": round(self.end, 3),
            "score": float(f"{self.score:.4g}"),
            "matched": self.matched,
            "words": self.words,
            "note": self.note,
            "recorded": self.recorded.isoformat(timespec="milliseconds") if self.recorded else None,
            "recorded_from": self.recorded_from,
        }


@dataclass(frozen=True)
class Found:
    """What one search found."""

    moments: list[Moment]
    """Those that reach `min_score`, best first."""
    doubtful: list[Moment]
    """The best of those that do not."""
    min_score: float
    """The score that a moment needed."""
    videos: int
    """How many were searched."""
    seconds: float
    """How much video was searched."""
    undated: tuple[str, ...] = ()
    """The videos that `since` or `until` left out because their time of recording is not known."""
