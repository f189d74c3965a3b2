"""The cues of a WebVTT or SRT file: what is said and when, each thing once."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from whenabouts.core.spans import Span
from whenabouts.labels.cells import clock_seconds
from whenabouts.labels.problems import RowError

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)(?=\s|$)")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_TAG = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt|span)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:\w{2,32}|#\d{1,7}|#x[\da-f]{1,6});", re.IGNORECASE)
_READING = re.compile(
    r"(?<![a-z])(framecnt|srtcnt|difftime|iso|shutter|ss|fnum|ev|focal_len|latitude|longt?itude|lat|lon|rel_alt|"
    r"altitude|barometer|gps|home|h\.s|v\.s|f/|bitrate|delay)\s*[:=(]?\s*(?:[NSEW]:\s*)?[-+]?\d",
    re.IGNORECASE,
)
_READINGS_IN_TELEMETRY = 3
_FLASH_SECONDS = 0.05  # between two lines, rolling captions show the old one alone for 10 ms
_PAUSE_SECONDS = 0.5

Line = tuple[int, str]


@dataclass(slots=True)
class Cue:
    number: int
    """That of its timing's line, from 1."""
    timing: str
    span: Span | None
    """None where the timing is malformed."""
    lines: list[Line]
    """Its words, without markup."""
    extent: range
    """The numbers of all its lines, an identifier's too."""
    echoes: list[int] = field(default_factory=list)
    """The numbers of the lines in which later cues repeat it."""

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.lines)


def cues_in(lines: Iterable[str]) -> Iterator[Cue]:
    # Read here rather than by webvtt-py, which passes over a malformed cue in silence and knows no line numbers.
    for filled, block in groupby(_numbered(lines), lambda line: bool(line[1])):
        if filled:
            yield from _cues(list(block))


def _numbered(lines: Iterable[str]) -> Iterator[Line]:
    """Stripped too. Automatic captions open a cue with a line of one space, which does not end it."""
    previous = ""
    for number, line in enumerate(lines, 1):
        if not (line.isspace() and line.strip("\r\n") and _TIMING.match(previous)):
            yield number, line.strip()
        previous = line


def _cues(block: list[Line]) -> Iterator[Cue]:
    """There are several in a block where blank lines were left out."""
    starts = [index for index, (_, text) in enumerate(block) if _TIMING.match(text)]
    first = starts[0] if starts else len(block)
    is_named = first == 1 and bool(starts) and "-->" not in block[0][1] and not _NOT_A_CUE.match(block[0][1])
    if first and not is_named and not _NOT_A_CUE.match(block[0][1]):
        yield _cue(block[1 if first > 1 and block[0][1].isdigit() else 0 : first], False)
    for start, end in zip(starts, [*starts[1:], len(block)], strict=False):
        next_is_named = end < len(block) and block[end - 1][1].isdigit()
        yield _cue(block[start : end - next_is_named], is_named)
        is_named = next_is_named


def _cue(lines: list[Line], is_named: bool) -> Cue:
    number, timing = lines[0]
    plain = ((at, _ENTITY.sub(lambda it: html.unescape(it[0]), _TAG.sub("", text)).strip()) for at, text in lines[1:])
    return Cue(
        number, timing, _span(timing), [line for line in plain if line[1]], range(number - is_named, lines[-1][0] + 1)
    )


def _span(timing: str) -> Span | None:
    if found := _TIMING.match(timing):
        with suppress(RowError):  # a timecode, which no cue has
            start, end = map(clock_seconds, found.groups())
            return None if start is None or end is None else Span(start, end)
    return None


def are_telemetry(cues: Sequence[Cue]) -> bool:
    """A drone records its camera's settings and its position as subtitles."""
    readings = ({name.lower() for name in _READING.findall(cue.text)} for cue in cues)
    return 2 * sum(len(names) >= _READINGS_IN_TELEMETRY for names in readings) > len(cues)


def unrolled(cues: list[Cue]) -> list[Cue]:
    """Where captions roll, each cue that has a new line, with only those. Otherwise the cues as they are."""
    worded = [cue for cue in cues if cue.lines]
    repeats = [_repeated_lines(earlier, cue) for earlier, cue in pairwise(worded)]
    # People do say a thing twice, so a repeat counts only in a file where lines move up as a rule.
    rolls = any(
        count and (count < len(pair[1].lines) or _is_between_lines(*pair))
        for count, pair in zip(repeats, pairwise(worded), strict=True)
    )
    if not rolls or 2 * sum(map(bool, repeats)) < len(repeats):
        return cues
    sayers: list[Cue] = []  # for each line on the screen, the cue that first had it
    for cue, count in zip(worded, [0, *repeats], strict=True):
        sayers = sayers[len(sayers) - count :]
        for sayer, (number, _) in zip(sayers, cue.lines, strict=False):
            sayer.echoes.append(number)
        cue.lines = cue.lines[count:]
        sayers += [cue] * len(cue.lines)
    return [cue for cue in cues if cue.lines or cue.span is None]


def _follows_on(earlier: Cue, cue: Cue) -> bool:
    return bool(earlier.span and cue.span and abs(cue.span.start - earlier.span.end) <= _PAUSE_SECONDS)


def _is_between_lines(earlier: Cue, cue: Cue) -> bool:
    if earlier.span is None or cue.span is None:
        return False
    return cue.span.start == earlier.span.end and cue.span.length <= _FLASH_SECONDS < earlier.span.length


def _repeated_lines(earlier: Cue, cue: Cue) -> int:
    """How many of a cue's first lines are the last lines of the one before."""
    old, new = ([text for _, text in each.lines] for each in (earlier, cue))
    counts = [count for count in range(1, min(len(old), len(new)) + 1) if old[-count:] == new[:count]]
    is_whole = len(new) in counts and not _is_between_lines(earlier, cue)
    if is_whole and (len(counts) > 1 or not _follows_on(earlier, cue)):
        counts.pop()  # its last line is said anew
    return max(counts, default=0)
