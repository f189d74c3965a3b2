"""BORIS's times, which run on across the files of an observation, as times within each file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.labels.cells import Numbers
from whenabouts.labels.label import Label
from whenabouts.labels.problems import Outcome, Problem, Row, shown
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.tables.sheets import Sheet

CONTINUED = ", continued in "
"""In the place of each later part of an event that runs on into the next file."""
_PLAYER = re.compile(r"^player #\d+:\s*", re.IGNORECASE)
_OFFSET = re.compile(r"^\"?Time offset \(s\)\"?[,;\t]\"?(-?\d+(?:[.,]\d+)?)", re.MULTILINE)
_NO_FILE = "", "NA", "Not found"
_SLACK_SECONDS = 1.0  # for each file, by which a measured or rounded duration may differ from BORIS's


class _File(NamedTuple):
    name: str
    start: float
    duration: float | None


def within_files(
    rows: Sequence[Row], roles: Mapping[str, Mapping[str, str]], sheet: Sheet, footage: Footage
) -> Iterator[Row]:
    """`roles` has each row's text by role, under its place."""
    observations: dict[str, list[Label]] = defaultdict(list)
    for row in rows:
        if isinstance(row, Label) and row.spans and row.video not in _NO_FILE:
            observations[roles[row.place].get("observation", "")].append(row)
    playlists = {}
    for name, events in observations.items():
        own = roles[events[0].place]
        titled = _OFFSET.search(sheet.title)
        offset = _number(own.get("offset") or (titled[1] if titled else "")) or 0.0  # BORIS adds it to every event
        playlists[name] = _stated_files(own, offset) or _deduced_files(events, own, offset, footage)
    added = 0
    for row in rows:
        if isinstance(row, Problem) or not row.spans:
            yield row
        elif row.video in _NO_FILE:
            yield Problem(row.place, Outcome.LEFT_OUT, "BORIS names no media file for it")
        else:
            first, *later = _parts(row, playlists[roles[row.place].get("observation", "")])
            yield first
            for part in later:
                added += 1
                yield replace(part, qid=f"{row.qid}+{added}", place=f"{row.place}{CONTINUED}{part.video}")


def _number(text: str) -> float | None:
    number = Numbers().read(text, "") if text else None
    return number if number is not None and math.isfinite(number) else None


def _stated_files(own: Mapping[str, str], offset: float) -> list[_File]:
    """From version 8 on, every row lists the files and their durations. Times follow the first player."""
    names = _PLAYER.sub("", own.get("playlist", "").split("|")[0]).split(";")
    lengths = [_number(text.strip()) or 0.0 for text in own.get("lengths", "").split("|")[0].split(";")]
    if len(names) != len(lengths) or not all(lengths) or not all(names):
        return []
    return list(map(_File, names, accumulate(lengths, initial=offset), lengths))


def _deduced_files(events: Sequence[Label], own: Mapping[str, str], offset: float, footage: Footage) -> list[_File]:
    """Earlier exports name only the file of each event, so the durations say where each file begins."""
    times: dict[str, list[float]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.spans[0].start):
        times[event.video].append(event.spans[0].start - offset)
    durations = footage.durations(list(times))
    where = f"BORIS's times run on across an observation's files, and at {events[0].place}"
    if len(times) == 1 and not any(durations.values()):
        return [_File(events[0].video, offset, None)]
    for name in times:
        if not durations.get(name):
            raise WhenaboutsError(f"{where} they need the duration of {shown(name)}: add {setting('durations')}")
    lengths = [durations[name] or 0.0 for name in times]
    slack = _SLACK_SECONDS * len(times)
    unnamed = (_number(own.get("total", "")) or 0) - sum(lengths)  # the length of a file without events
    files = []
    for name, start, length in zip(times, accumulate(lengths, initial=0.0), lengths, strict=False):
        starts = [start, start + unnamed] if unnamed > slack else [start]
        fitting = [it for it in starts if it - slack <= times[name][0] and times[name][-1] <= it + length + slack]
        if len(fitting) != 1:
            raise WhenaboutsError(
                f"{where} the durations do not show where {shown(name)} begins; "
                "check them, or export again from BORIS 8 or later, which lists every file"
            )
        files.append(_File(name, fitting[0] + offset, length))
    return files


def _parts(event: Label, files: Sequence[_File]) -> Iterator[Label]:
    """The event in the file where it starts, and in each later one that it reaches."""
    start, end = event.spans[0]
    named = [at for at, file in enumerate(files) if file.name == event.video and file.start <= start + _SLACK_SECONDS]
    begun = [at for at, file in enumerate(files) if file.start <= start]
    first = max([0, *named, *begun])
    reached = [files[first], *(file for file in files[first + 1 :] if file.start < end)]
    for file in reached:
        own_start = start - file.start if file is reached[0] else 0.0
        own_end = end - file.start if file is reached[-1] else file.duration or 0.0
        yield replace(
            event, video=file.name, duration=file.duration, spans=(Span(round(own_start, 6), round(own_end, 6)),)
        )
