"""`labels shift`: the user's own file, with every label moved by the same time."""

from pathlib import Path
from typing import Unpack

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import Span
from whenabouts.core.storage import StrPath
from whenabouts.labels import limits
from whenabouts.labels.changes import Change
from whenabouts.labels.handing_back import hand_back
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading, ReadingOptions
from whenabouts.labels.problems import Outcome, counted, report
from whenabouts.labels.reading import parse
from whenabouts.labels.validation import validate

_DECIMALS = 6


def shift(
    labels: StrPath, out: StrPath, *, by: float, overwrite: bool = False, **reading: Unpack[ReadingOptions]
) -> int:
    """Write a label file again, in its own format, with every span moved and all else as it was.

    A span stops at its video's start, and at its end where the duration is known. One that would leave its video
    altogether, or is reversed, stays where it is.

    Args:
        labels: A label file or folder, which is never changed.
        out: The new file or folder, with the same suffix.
        by: The seconds to add to each time. Labels that run late need a negative number.
        overwrite: Replace an `out` that is not this verb's own earlier output.
        reading: What the file does not say about itself; see `whenabouts.labels.Reading`.

    Returns:
        How many rows were moved.

    Raises:
        WhenaboutsError: The labels cannot be read, none can be moved so far, or `out` has another suffix or cannot be
            written.
    """
    source, out, how = Path(labels), Path(out), Reading(**reading)
    if not 0 < abs(by) <= limits.SECONDS:
        raise WhenaboutsError(f"{setting('by')} is {by:g}; give the seconds to add, such as -2.5 for late labels")
    if source.is_file() and out.suffix.lower() != source.suffix.lower():
        raise WhenaboutsError(f"the file keeps its format, so {out} must have the suffix of {source.name}")
    outputs = Outputs("labels shift", [out], overwrite, inputs=[source, how.durations], is_quick=True)
    parsed = list(parse(source, how)[1])
    report(str(source), [problem for problem in validate(parsed)[1] if problem.outcome is Outcome.ERROR])
    changes = {
        row.place: Change(row.spans, tuple(shifted(span, by, label.duration) for span in row.spans))
        for label in parsed
        if isinstance(label, Label)
        for row in label.rows
    }
    if not (moves := {place: change for place, change in changes.items() if change.moves}):
        raise WhenaboutsError(f"{source} has no span that would still lie in its video; check {setting('by')}")
    with outputs.writing():
        hand_back(source, how, moves, out)
    stayed = [
        place for place, it in changes.items() for old, new in zip(it.before, it.after, strict=True) if old == new
    ]
    if stayed:
        spans = counted(len(stayed), "span")
        log.warning("%s: %s not moved, being unusable or too near an end; see %s", source, spans, stayed[0])
    return len(moves)


def shifted(span: Span, seconds: float, duration: float | None) -> Span:
    start, end = (round(time + seconds, _DECIMALS) for time in span)
    moved = Span(max(start, 0.0), min(end, duration or end))
    return moved if 0 < moved.length <= limits.SECONDS else span
