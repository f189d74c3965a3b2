"""WebVTT and SRT: a cue is a label, and the file's name tells the video."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span, clock_text
from whenabouts.core.storage import write_text
from whenabouts.labels.changes import Change, Changes
from whenabouts.labels.editing import line_ending, lines_of, rewrite_text
from whenabouts.labels.formats.common import video_folder
from whenabouts.labels.formats.cues import Cue, are_telemetry, cues_in, unrolled
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, report, shown
from whenabouts.labels.textfiles import open_text
from whenabouts.video.subtitle_files import by_name_and_stem, names_in, video_named_by

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "\n": "&#10;", "\r": "&#13;"})
_CUES_THAT_TELL = 20
_TIMES = re.compile(r"[\d:.,]+")


class Telemetry(WhenaboutsError):
    """The subtitles are a camera's readings, not words."""


def parse(path: Path, reading: Reading, videos: Container[str] | None = None) -> Iterator[Row]:
    """`videos` is what `videos_near` gives for the file, where that is at hand."""
    with open_text(path, reading.encoding) as stream:
        cues = cues_in(stream)
        first = list(islice(cues, _CUES_THAT_TELL))
        if are_telemetry(first):
            raise Telemetry(f"{path} holds a camera's telemetry, not words")
        said = unrolled([*first, *cues])
    video = video_named_by(path.name, videos_near(path.parent, reading) if videos is None else videos)
    return (_row(cue, qid, video) for qid, cue in enumerate(said))


def videos_near(folder: Path, reading: Reading, inner: Path = Path()) -> Container[str]:
    """The videos beside the subtitle files in `folder / inner`, and at that place in the videos' own folder."""
    folders = filter(None, (folder, video_folder(reading)))
    return by_name_and_stem(name for each in folders for name in names_in(each / inner))


def _row(cue: Cue, qid: int, video: str) -> Row:
    if cue.span is None:
        cause = f"{shown(cue.timing)} is not a cue's timing, such as 00:01:02.500 --> 00:01:04.000"
        return Problem(_place(cue), Outcome.ERROR, cause)
    return Label(qid, cue.text, video, (cue.span,), place=_place(cue))


def _place(cue: Cue) -> str:
    return f"line {cue.number}"


def read_cues(path: Path, encoding: str | None = None) -> list[tuple[Span, str]]:
    """A subtitle file's spans and words, for searching. Cues that cannot be read are named and left out."""
    try:
        rows = list(parse(path, Reading(encoding=encoding), ()))
    except Telemetry:
        _tell_of_telemetry(path.parent)
        return []
    report(str(path), [row._replace(outcome=Outcome.LEFT_OUT) for row in rows if isinstance(row, Problem)])
    return [(row.spans[0], row.query) for row in rows if isinstance(row, Label) and row.query]


def spoken_cues(texts: Iterable[tuple[Span, str]]) -> list[tuple[Span, str]]:
    """Cues from inside a video, read as those of a file are: each line once, and none if they are telemetry."""
    cues = [
        Cue(0, "", span, list(enumerate(filter(None, text.splitlines()))), range(0)) for span, text in sorted(texts)
    ]
    return [] if are_telemetry(cues[:_CUES_THAT_TELL]) else [(cue.span, cue.text) for cue in unrolled(cues) if cue.span]


@cache  # a drone's card has such a file for every video
def _tell_of_telemetry(folder: Path) -> None:
    log.info("%s: subtitle files that hold a camera's telemetry, not words, are not searched", folder)


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    def edit(text: str) -> str:
        lines, ending = ["", *lines_of(text)], line_ending(text)  # numbered from 1
        for cue in unrolled(list(cues_in(lines[1:]))):
            if (change := changes.get(_place(cue))) and change.moves:
                _move(lines, cue, change, ending)
        return "".join(lines)

    rewrite_text(source, reading.encoding, out, edit)


def _move(lines: list[str], cue: Cue, change: Change, ending: str) -> None:
    if change.drops:
        blank = [number for number in range(len(lines))[cue.extent.stop :][:1] if lines[number].isspace()]
        for number in *cue.extent, *blank, *cue.echoes:
            lines[number] = ""
        return
    timings = [_retimed(lines[cue.number], change.before[0], span) for span in change.after]
    name = lines[cue.extent.start] if lines[cue.extent.start].strip().isdigit() else ""  # SRT needs a number
    words = "".join(lines[number].rstrip("\r\n") + ending for number, _ in cue.lines)
    lines[cue.number] = timings[0]
    if len(timings) > 1:
        last = cue.extent[-1]
        lines[last] = ending.join([lines[last].rstrip("\r\n") + ending, *(name + it + words for it in timings[1:])])


def _retimed(timing: str, before: Span, after: Span) -> str:
    times = iter(zip(before, after, strict=True))

    def spelled(written: re.Match[str]) -> str:
        old, new = next(times)
        with_hours = written[0].count(":") > 1 or new >= 3600
        clock = clock_text(new, 3, with_hours=True).removeprefix("" if with_hours else "00:")
        return written[0] if new == old else clock.replace(".", "," if "," in written[0] else ".")

    return _TIMES.sub(spelled, timing, count=2)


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
