"""Ego4D's natural language queries. A label's video is the clip, and its group the recording."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.formats.common import moved_times
from whenabouts.labels.formats.segments import Segment, SegmentFormat, other_fields
from whenabouts.labels.label import Label

_IN_CLIP = "clip_start_sec", "clip_end_sec"
_IN_RECORDING = "video_start_sec", "video_end_sec"
_FRAMES = "video_start_frame", "video_end_frame"
_FRAME_RATE = 30  # all of Ego4D's videos are converted to it


def _segments(document: dict[str, Any]) -> Iterator[Segment]:
    for number, recording in enumerate(_objects(document, "videos"), 1):
        for clip in _objects(recording, "clips"):
            name = str(values.identifier(clip.get("clip_uid"), f"a clip_uid in video {number}"))
            extent = _span(clip, _IN_CLIP) or _span(clip, _IN_RECORDING)
            duration = round(extent.length, 6) if extent else None
            video = Label(0, "", name, duration=duration, group=str(recording.get("video_uid", "")) or None)
            for count, annotation in enumerate(_objects(clip, "annotations"), 1):
                queries = _objects(annotation, "language_queries")
                known = replace(video, extra=other_fields(annotation, "language_queries"))
                for index in range(len(queries)):
                    yield Segment(f"clip {name!r} annotation {count} query {index + 1}", queries, index, known)


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = values.items(holder.get(key), f"`{key}`")
    for item in items:
        values.mapping(item, f"one of the `{key}`")
    return items


def _span(entry: dict[str, Any], keys: tuple[str, str]) -> Span | None:
    return Span(*(values.number(entry.get(key), key) for key in keys)) if entry.keys() & keys else None


def _label(entry: dict[str, Any], label: Label) -> Label:
    is_timed = entry.keys() & {*_IN_CLIP, *_IN_RECORDING}  # the test set's queries are not
    return replace(
        label,
        query=values.sentence(entry.get("query"), "query"),
        spans=(Span(*(values.number(entry.get(key), key) for key in _IN_CLIP)),) if is_timed else (),
        extra={**label.extra, **other_fields(entry, "query", *_IN_CLIP, *_IN_RECORDING, *_FRAMES)},
    )


def _moved(entry: dict[str, Any], before: Span, after: Span) -> dict[str, Any]:
    """The file gives each time three ways, which must go on agreeing."""
    fields = dict(zip(_IN_CLIP, moved_times([entry[key] for key in _IN_CLIP], before, after), strict=True))
    for seconds, frame, old, new in zip(_IN_RECORDING, _FRAMES, before, after, strict=True):
        if new != old and isinstance(entry.get(seconds), int | float):
            fields[seconds] = round(entry[seconds] + new - old, 7)
        if new != old and isinstance(entry.get(frame), int | float):
            fields[frame] = round(entry[frame] + (new - old) * _FRAME_RATE)
    return fields


FORMAT = SegmentFormat(_segments, _label, _moved)
