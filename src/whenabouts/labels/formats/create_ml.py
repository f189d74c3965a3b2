"""Create ML's annotations for an action classifier: `[{video, label, start, end}]`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.cells import clock_seconds
from whenabouts.labels.formats.common import moved_times
from whenabouts.labels.formats.segments import NoSpan, Segment, SegmentFormat, other_fields
from whenabouts.labels.label import Label

_LONE_DIGIT = re.compile(r"(?<=:)(?=\d(?!\d))")  # Create ML takes 1:59:7


def is_entry(item: Any) -> bool:
    return isinstance(item, dict) and "video" in item and isinstance(item.get("label"), str)


def _segments(entries: list[Any]) -> Iterator[Segment]:
    return (Segment(f"item {index + 1}", entries, index, Label(0, "", "")) for index in range(len(entries)))


def _label(entry: dict[str, Any], label: Label) -> Label:
    if "end" not in entry:
        raise NoSpan("it has no end, so it labels a whole video; give it a start and an end")
    return replace(
        label,
        query=values.sentence(entry.get("label"), "label"),
        video=str(values.identifier(entry.get("video"), "video")),
        spans=(Span(_seconds(entry.get("start", 0), "the start"), _seconds(entry["end"], "the end")),),
        extra=other_fields(entry, "video", "label", "start", "end"),
    )


def _seconds(value: Any, name: str) -> float:
    clock = clock_seconds(_LONE_DIGIT.sub("0", value.strip())) if isinstance(value, str) else None
    return values.number(value, name) if clock is None else clock


def _moved(entry: dict[str, Any], before: Span, after: Span) -> dict[str, Any]:
    start, end = moved_times((entry.get("start", 0), entry["end"]), before, after)
    return {"start": start, "end": end}


FORMAT = SegmentFormat(_segments, _label, _moved)
