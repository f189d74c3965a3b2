"""YouCook2, ActivityNet's detection task and their kin: `{database: {video: {annotations: [{segment, …}]}}}`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.formats.common import moved_times
from whenabouts.labels.formats.segments import Segment, SegmentFormat, other_fields
from whenabouts.labels.label import Label
from whenabouts.labels.problems import RowError, shown


def _segments(document: dict[str, Any]) -> Iterator[Segment]:
    for name, entry in document["database"].items():
        about = f"video {shown(name)}"
        stated = values.mapping(entry, about).get("duration")
        duration = None if stated is None else values.number(stated, f"the duration of {about}")
        video = Label(0, "", name, duration=duration, extra=other_fields(entry, "duration", "annotations"))
        annotations = values.items(entry.get("annotations"), f"`annotations` of {about}")
        for index in range(len(annotations)):
            yield Segment(f"video {name!r} annotation {index + 1}", annotations, index, video)


def _label(entry: dict[str, Any], label: Label) -> Label:
    key = next((key for key in ("sentence", "label") if key in entry), None)
    if key is None:
        raise RowError("an annotation needs a `sentence` or a `label`")
    return replace(
        label,
        query=values.sentence(entry[key], key),
        spans=(values.span(entry.get("segment"), "segment"),),
        extra={**label.extra, **other_fields(entry, key, "segment")},
    )


def _moved(entry: dict[str, Any], before: Span, after: Span) -> dict[str, Any]:
    return {"segment": moved_times(entry["segment"], before, after)}


FORMAT = SegmentFormat(_segments, _label, _moved)
