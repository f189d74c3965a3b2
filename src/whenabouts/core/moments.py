"""What a search returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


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
    """The subtitle that matched."""
    video_id: str = ""
    """The video's id in the library."""
    path: Path | None = None
    """None where the features were imported."""

    def as_dict(self) -> dict[str, str | float | None]:
        return {
            "video": self.video,
            "start": round(self.start, 3),
            "end": round(self.end, 3),
            "score": float(f"{self.score:.4g}"),
            "matched": self.matched,
            "words": self.words,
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
