"""A label: a query about a video, with the spans that answer it."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from whenabouts.core.spans import Span

_LABELLER_FIELDS = "labeller", "labeler", "annotator", "labelled_by", "labeled_by", "completed_by", "worker", "rater"


@dataclass(frozen=True, slots=True)
class Label:
    """A query about a video, with the spans that answer it."""

    qid: int | str
    """Unique in its file. Predictions are matched by it."""
    query: str
    """The sentence."""
    video: str
    """The video's file name, path or id."""
    spans: tuple[Span, ...] = ()
    """All are right answers. With none, and neither `absent` nor `wrong`, it is not labelled yet."""
    duration: float | None = None
    """The video's, in seconds, where it is known."""
    group: str | None = None
    """The recording that the video was cut from."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The user's other fields, carried along unchanged."""
    place: str = field(default="", compare=False)
    """The link to the row that it came from, as in `line 12`. No other row of that file has the same."""
    merged: tuple["Label", ...] = field(default=(), compare=False, repr=False)
    """Where several rows share its qid: each of them as it was read, with its own place, spans and fields."""
    absent: bool = False
    """The query is nowhere in this video."""
    wrong: tuple[Span, ...] = ()
    """Spans in which it does not happen."""

    def with_times(self, convert: Callable[[float], float]) -> "Label":
        """The label with every start and end converted, as to another unit or origin."""

        def converted(spans: tuple[Span, ...]) -> tuple[Span, ...]:
            return tuple([Span(convert(start), convert(end)) for start, end in spans])

        return replace(self, spans=converted(self.spans), wrong=converted(self.wrong))

    @property
    def rows(self) -> tuple["Label", ...]:
        """The rows of the user's file that make up this label."""
        return self.merged or (self,)

    @property
    def places(self) -> str:
        """Where its rows are, to show to the user."""
        return ", ".join(row.place for row in self.rows)

    @property
    def sentence(self) -> str:
        return sentence_of(self.query)

    @property
    def labeller(self) -> str | None:
        """Who made it, where one of its other fields says."""
        named = (
            value for key, value in self.extra.items() if key.strip().lower().replace(" ", "_") in _LABELLER_FIELDS
        )
        return next((str(value) for value in named if value not in (None, "")), None)

    @property
    def is_answered(self) -> bool:
        """Whether it says anything: where the query is, or where it is not."""
        return bool(self.spans or self.absent or self.wrong)


def sentence_of(query: str) -> str:
    """The query, less the differences that leave it the same sentence."""
    return " ".join(unicodedata.normalize("NFC", query).casefold().split()).rstrip(".")
