"""WebVTT and SRT: a cue is a label, and the file's stem names the video."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from whenabouts.core.spans import Span, clock_text
from whenabouts.core.storage import write_text
from whenabouts.labels.cells import clock_seconds
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, attempt, report, shown
from whenabouts.labels.textfiles import open_text

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)(?:\s|$)")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_TAG = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt|span)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:\w{2,32}|#\d{1,7}|#x[\da-f]{1,6});", re.IGNORECASE)
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "\n": "&#10;", "\r": "&#13;"})

Line = tuple[int, str]


def parse(path: Path, reading: Reading) -> Iterator[Row]:
    # Read here rather than by webvtt-py, which passes over a malformed cue in silence and knows no line numbers.
    with open_text(path, reading.encoding) as stream:
        blocks = (list(block) for filled, block in groupby(_lines(stream), lambda line: bool(line[1])) if filled)
        for qid, cue in enumerate(cue for block in blocks for cue in _cues(block)):
            yield attempt(_label, f"line {cue[0][0]}", [text for _, text in cue], qid, path.stem)


def _lines(stream: Iterable[str]) -> Iterator[Line]:
    """Numbered and stripped. Automatic captions open a cue with a line of one space, which does not end it."""
    previous = ""
    for number, line in enumerate(stream, 1):
        if not (line.isspace() and line != "\n" and _TIMING.match(previous)):
            yield number, line.strip()
        previous = line


def _cues(block: list[Line]) -> Iterator[list[Line]]:
    """A block's cues, each from its timing on. There are several where blank lines were left out."""
    starts = [index for index, (_, text) in enumerate(block) if _TIMING.match(text)]
    first = starts[0] if starts else len(block)
    is_identifier = first == 1 and bool(starts) and "-->" not in block[0][1]
    if first and not is_identifier and not _NOT_A_CUE.match(block[0][1]):
        yield block[1 if first > 1 and block[0][1].isdigit() else 0 : first]
    for start, end in zip(starts, [*starts[1:], len(block)], strict=False):
        next_is_numbered = end < len(block) and block[end - 1][1].isdigit()
        yield block[start : end - next_is_numbered]


def _label(place: str, lines: list[str], qid: int, video: str) -> Label:
    timing = _TIMING.match(lines[0])
    start, end = map(clock_seconds, timing.groups()) if timing else (None, None)
    if start is None or end is None:
        raise RowError(f"{shown(lines[0])} is not a cue's timing, such as 00:01:02.500 --> 00:01:04.000")
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", " ".join(lines[1:])))
    return Label(qid, text.strip(), video, (Span(start, end),), place=place)


def read_cues(path: Path, encoding: str | None = None) -> list[tuple[Span, str]]:
    """A subtitle file's spans and words, for searching. Cues that cannot be read are named and left out."""
    rows = list(parse(path, Reading(encoding=encoding)))
    report(str(path), [row._replace(outcome=Outcome.LEFT_OUT) for row in rows if isinstance(row, Problem)])
    return [(row.spans[0], row.query) for row in rows if isinstance(row, Label) and row.query]


def cue_text(text: str) -> str:
    """Text as one line of a cue, with nothing in it taken for markup or a timing."""
    return text.translate(_ESCAPES)


def webvtt(cues: Iterable[tuple[Span, str]]) -> str:
    blocks = (
        " --> ".join(clock_text(time, 3, with_hours=True) for time in span) + f"\n{cue_text(text)}\n"
        for span, text in sorted(cues, key=lambda cue: cue[0].start)
    )
    return "\n".join(["WEBVTT\n", *blocks])


def write(labels: Sequence[Label], path: Path) -> None:
    write_text(path, webvtt((span, label.query) for label in labels for span in label.spans))
