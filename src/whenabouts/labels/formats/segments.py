"""What the JSON formats share in which each label is an object of its own, with one span."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.changes import Changes
from whenabouts.labels.editing import Several
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError


class NoSpan(RowError):
    """A sound entry that marks no stretch of time, and is left out."""


class Segment(NamedTuple):
    place: str
    holder: Any
    key: int | str
    """The entry is `holder[key]`."""
    video: Label
    """What the entries round it say of its video."""


@dataclass(frozen=True)
class SegmentFormat:
    segments: Callable[[Any], Iterator[Segment]]
    label: Callable[[dict[str, Any], Label], Label]
    """From an entry, and a label that has its place, its position and what is known of its video."""
    moved: Callable[[dict[str, Any], Span, Span], dict[str, Any]]
    """The fields that change when an entry goes from one span to another."""

    def parse(self, document: Any, reading: Reading) -> Iterator[Row]:
        if reading.time_unit not in (None, "seconds"):
            raise WhenaboutsError(f"this format's times are always seconds, not {reading.time_unit}")
        for qid, (place, holder, key, video) in enumerate(self.segments(document)):
            try:
                yield self.label(values.mapping(holder[key], "the entry"), replace(video, qid=qid, place=place))
            except RowError as error:
                yield Problem(place, Outcome.LEFT_OUT if isinstance(error, NoSpan) else Outcome.ERROR, str(error))

    def edit(self, document: Any, reading: Reading, changes: Changes) -> None:
        for place, holder, key, _ in list(self.segments(document)):
            if (change := changes.get(place)) and change.moves:
                entry = holder[key]
                holder[key] = Several([entry | self.moved(entry, change.before[0], span) for span in change.after])


def other_fields(entry: dict[str, Any], *taken: str) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in taken}
