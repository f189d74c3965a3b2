"""A transcript as text, subtitles or JSON."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from whenabouts.core.console import printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Said
from whenabouts.core.spans import Span, clock_text
from whenabouts.core.storage import StrPath
from whenabouts.labels.formats.subtitles import webvtt

TranscriptFormat = Literal["txt", "srt", "vtt", "json"]


def format_of(path: StrPath) -> TranscriptFormat:
    for format in get_args(TranscriptFormat):
        if Path(path).suffix.lower() == f".{format}":
            return format
    raise WhenaboutsError(f"cannot write a transcript to {path}; end its name in .txt, .srt, .vtt or .json")


def render_transcript(lines: Sequence[Said], format: TranscriptFormat) -> str:
    if format == "json":
        return json.dumps([line._asdict() for line in lines], indent=2) + "\n"
    if format == "vtt":
        return webvtt((Span(line.start, line.end), printable(line.text)) for line in lines)
    if format == "srt":
        return "".join(_srt_cue(number, line) for number, line in enumerate(lines, start=1))
    return "".join(f"{clock_text(line.start, 0):>7}  {printable(line.text)}\n" for line in lines)


def _srt_cue(number: int, line: Said) -> str:
    start, end = (clock_text(seconds, 3, with_hours=True).replace(".", ",") for seconds in line[:2])
    return f"{number}\n{start} --> {end}\n{printable(line.text)}\n\n"
