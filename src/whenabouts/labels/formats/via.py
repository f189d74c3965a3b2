"""A project of the VGG Image Annotator (VIA 3): each temporal segment is a label."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.formats.common import REMARK_NAME, SENTENCE_NAME, moved_times
from whenabouts.labels.formats.segments import NoSpan, Segment, SegmentFormat
from whenabouts.labels.label import Label
from whenabouts.labels.problems import RowError, shown

_UNNAMED_TIMELINE = "_DEFAULT"


def _segments(project: dict[str, Any]) -> Iterator[Segment]:
    entries = values.mapping(project["metadata"], "`metadata`")
    fields = {key: _fields(values.mapping(entry, f"metadata {shown(key)}"), project) for key, entry in entries.items()}
    filled = Counter(name for key, own in fields.items() if _is_segment(entries[key]) for name in own)
    chosen = max(
        sorted(filled),
        key=lambda name: (bool(SENTENCE_NAME.search(name)), not REMARK_NAME.search(name), filled[name]),
        default="",
    )
    if len(filled) > 1:
        log.info("VIA's attribute %s is read as the sentence", shown(chosen))
    # VIA's keys are random, so their order means nothing.
    for key in sorted(entries, key=lambda key: (str(entries[key].get("vid")), _times(entries[key]), key)):
        own = fields[key]
        label = Label(0, own.pop(chosen, ""), _file_name(str(entries[key].get("vid")), project), extra=own)
        yield Segment(f"metadata {key!r}", entries, key, label)


def _fields(entry: dict[str, Any], project: dict[str, Any]) -> dict[str, str]:
    """By the attributes' names. A choice is stored as the ids of its options, with commas between."""
    fields = {}
    for key, value in values.mapping(entry.get("av", {}), "`av`").items():
        attribute = _entry(project, "attribute", key)
        options = values.mapping(attribute.get("options") or {}, "`options`")
        text = ", ".join(str(options.get(it, it)) for it in str(value).split(",")) if options else str(value)
        if text.strip() not in ("", _UNNAMED_TIMELINE):
            fields[str(attribute.get("aname", key))] = text.strip()
    return fields


def _file_name(view: str, project: dict[str, Any]) -> str:
    files = values.items(_entry(project, "view", view).get("fid_list"), "`fid_list`")
    return str(_entry(project, "file", str(files[0]) if files else view).get("fname") or "")


def _entry(project: dict[str, Any], table: str, key: str) -> dict[str, Any]:
    return values.mapping(values.mapping(project.get(table, {}), f"`{table}`").get(key, {}), f"{table} {shown(key)}")


def _times(entry: dict[str, Any]) -> list[float]:
    return [time for time in values.items(entry.get("z"), "`z`") if isinstance(time, int | float)]


def _is_segment(entry: dict[str, Any]) -> bool:
    return len(values.items(entry.get("z"), "`z`")) > 1


def _label(entry: dict[str, Any], label: Label) -> Label:
    if not _is_segment(entry):
        raise NoSpan("it is about one frame or a whole file, not a temporal segment")
    if not label.video:
        raise RowError(f"the project has no file for its view {shown(entry.get('vid'))}")
    return replace(label, spans=(values.span(entry["z"], "`z`"),))


def _moved(entry: dict[str, Any], before: Span, after: Span) -> dict[str, Any]:
    return {"z": moved_times(entry["z"], before, after)}


FORMAT = SegmentFormat(_segments, _label, _moved)
