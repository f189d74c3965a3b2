"""Moments as text: a table for people, and JSON, CSV, WebVTT and editors' timelines for other programs."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

from whenabouts.core.console import printable
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Span, clock_text
from whenabouts.labels.cells import as_text
from whenabouts.labels.formats.subtitles import webvtt

Format = Literal["table", "json", "csv", "vtt", "otio", "edl", "fcpxml"]
# Saved beside its video, such a file would be searched as subtitles and confirm itself; this line tells it apart.
VTT_HEADER = "WEBVTT - moments found by whenabouts"


def render(moments: Sequence[Moment], format: Format, query: str) -> str:
    """`query` stands for that of any moment which has none of its own, and names a timeline."""
    if format in ("otio", "edl", "fcpxml"):
        from whenabouts.exports.edits import as_edl, as_otio
        from whenabouts.exports.final_cut import as_fcpxml

        return {"otio": as_otio, "edl": as_edl, "fcpxml": as_fcpxml}[format](moments, query)
    return {"table": _table, "json": _json, "csv": _csv, "vtt": _vtt}[format](moments, query)


def _json(moments: Sequence[Moment], query: str) -> str:
    return json.dumps([({"query": m.query} if m.query else {}) | m.as_dict() for m in moments], indent=2) + "\n"


def _table(moments: Sequence[Moment], query: str) -> str:
    if not moments:
        return ""
    times = [("score", "start", "end")] + [(f"{m.score:.2f}", clock_text(m.start), clock_text(m.end)) for m in moments]
    columns = [_aligned(column, ">") for column in zip(*times, strict=True)]
    if any(moment.recorded for moment in moments):
        columns.append(_aligned(["recorded", *map(_time_of_day, moments)], "<"))
    columns.append(_aligned(["video", *(printable(video_from_here(moment)) for moment in moments)], "<"))
    if any(moment.query for moment in moments):
        columns.append(_aligned(["query", *(printable(moment.query or "") for moment in moments)], "<"))
    if any(moment.note for moment in moments):
        columns.append(_aligned(["note", *(printable(moment.note or "") for moment in moments)], "<"))
    if any(moment.words for moment in moments):
        columns.append(["matched", *(f"words: {printable(m.words)}" if m.words else m.matched for m in moments)])
    return "".join("  ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True))


def totals(moments: Sequence[Moment]) -> str:
    """How often and for how long each query happens: in each video, and in all where there are several."""
    lengths: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for moment in moments:
        lengths[moment.query or ""][video_from_here(moment)].append(moment.end - moment.start)
    rows = [("count", "time", "query", "video")]
    for query, by_video in lengths.items():
        in_all = [("(all)", list(chain.from_iterable(by_video.values())))] * (len(by_video) > 1)
        for video, own in [*by_video.items(), *in_all]:
            rows.append((f"{len(own):,}", clock_text(sum(own)), printable(query), printable(video)))
    columns = [_aligned(cells, ">" if place < 2 else "<") for place, cells in enumerate(zip(*rows, strict=True))]
    return "".join("  ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True))


def _time_of_day(moment: Moment) -> str:
    return f"{moment.recorded:%a %Y-%m-%d %H:%M:%S} ({moment.recorded_from})" if moment.recorded else "unknown"


def _aligned(cells: Sequence[str], side: Literal["<", ">"]) -> list[str]:
    width = max(map(len, cells))
    return [f"{cell:{side}{width}}" for cell in cells]


def video_from_here(moment: Moment) -> str:
    if moment.path and moment.path.is_relative_to(Path.cwd()):
        return str(moment.path.relative_to(Path.cwd()))
    return moment.video


def _csv(moments: Sequence[Moment], query: str) -> str:
    """With its query column, this is also a label file."""
    text = io.StringIO()
    columns = ["video", "start", "end", "score", "matched", "words", "query", "recorded", "recorded_from", "note"]
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for moment in moments:
        row = moment.as_dict() | {"query": moment.query or query}
        writer.writerow({key: as_text(printable(cell)) if isinstance(cell, str) else cell for key, cell in row.items()})
    return text.getvalue()


def _vtt(moments: Sequence[Moment], query: str) -> str:
    """A cue for each moment, in order of time; where there are several videos each cue names its own."""
    several = len({moment.video for moment in moments}) > 1
    texts = (f"{m.query or query} ({video_from_here(m)})" if several else m.query or query for m in moments)
    cues = [(Span(m.start, m.end), printable(text)) for m, text in zip(moments, texts, strict=True)]
    return VTT_HEADER + webvtt(cues).removeprefix("WEBVTT")
