"""The checks that every label passes, whatever its format and whichever command reads it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from whenabouts.core.errors import setting
from whenabouts.core.spans import Span
from whenabouts.labels import limits, marks
from whenabouts.labels.label import Label
from whenabouts.labels.problems import Outcome, Problem, Row, shown

_IMPLAUSIBLE_OVERSHOOT = 1.5  # times the duration; real labels end late by a few percent
_DURATION_SLACK_SECONDS = 1.0


def validate(rows: Iterable[Row]) -> tuple[list[Label], list[Problem]]:
    """The usable labels, clipped to their videos, and everything that was wrong."""
    usable: list[Label] = []
    problems: list[Problem] = []
    implausible: list[Label] = []
    places: dict[str, str] = {}
    durations: dict[str, float] = {}
    timed = 0
    for label in rows:
        if isinstance(label, Problem):
            problems.append(label)
            continue
        error = _error(label, places, durations)
        if error or not label.query:
            outcome = Outcome.ERROR if error else Outcome.LEFT_OUT
            problems.append(Problem(place_of(label), outcome, error or "the sentence is blank"))
            continue
        if label.duration is not None and (times := label.spans or label.wrong):
            timed += 1
            if _is_far_out(times[-1].end, label.duration):
                implausible.append(replace(label, spans=times))
        spans = _usable_spans(label, label.spans, "span", problems)
        wrong = label.wrong and _usable_spans(label, label.wrong, "wrong span", problems)
        if spans == label.spans and wrong == label.wrong:
            usable.append(label)
        elif spans or wrong or label.absent:
            usable.append(replace(label, spans=spans, wrong=wrong))
    if 2 * len(implausible) > timed:
        # One cause explains them all, so the spans are not listed one by one.
        errors = [problem for problem in problems if problem.outcome is Outcome.ERROR]
        return [], [*errors, _wrong_unit(implausible, timed)]
    if contradicted := list(marks.contradictions(usable)):
        return marks.without_marks(usable, contradicted), [*problems, *map(_contradiction, contradicted)]
    return usable, problems


def _contradiction(found: marks.Contradiction) -> Problem:
    denying, wrong, affirming, span = found
    here = next((row for row in denying.rows if (wrong in row.wrong if wrong else row.absent)), denying)
    there = next((row for row in affirming.rows if span in row.spans), affirming)
    other = f"{'it' if here is there else place_of(there)} has the span {span.start:g} to {span.end:g}"
    mark = f"{wrong.start:g} to {wrong.end:g} is marked wrong" if wrong else "the query is marked absent"
    if found.is_outright:
        return Problem(place_of(here), Outcome.ERROR, f"{mark}, yet {other}; remove one of the two")
    return Problem(place_of(here), Outcome.DOUBTFUL, f"{mark}, yet {other}; the mark is not used")


def place_of(label: Label) -> str:
    return label.place or f"qid {shown(label.qid)}"


def _error(label: Label, places: dict[str, str], durations: dict[str, float]) -> str | None:
    qid = str(label.qid)  # 7 and "7" are one id, since a table cannot tell them apart
    if qid in places:
        return f"qid {shown(label.qid)} is a duplicate of the one at {places[qid]}; give each label its own"
    places[qid] = label.place or "an earlier label"
    if not label.video:
        return "no video is named"
    if len(label.query) > limits.QUERY_CHARACTERS:
        return f"the sentence has {len(label.query):,} characters, over the limit of {limits.QUERY_CHARACTERS:,}"
    if (count := len(label.spans) + len(label.wrong)) > limits.SPANS_PER_LABEL:
        return f"the label has {count:,} spans, over the limit of {limits.SPANS_PER_LABEL:,}"
    if label.duration is None:
        return None
    if not 0 < label.duration <= limits.SECONDS:
        return f"the duration is {label.duration:g}; it must be above 0 and at most {limits.SECONDS:,} seconds"
    earlier = durations.setdefault(label.video, label.duration)
    if abs(earlier - label.duration) > _DURATION_SLACK_SECONDS:
        return (
            f"{shown(label.video)} lasts {label.duration:g} s here and {earlier:g} s earlier; give the video's length"
        )
    return None


def _usable_spans(label: Label, spans: Sequence[Span], noun: str, problems: list[Problem]) -> tuple[Span, ...]:
    last = label.duration or limits.SECONDS
    kept = []
    for span in spans:
        start, end = span
        if 0 <= start < end <= last:
            kept.append(span)
            continue
        fault = _fault(span, label.duration)
        if fault:
            outcome, cause = Outcome.LEFT_OUT, fault
        else:
            kept.append(Span(max(start, 0.0), min(end, last)))
            outcome = Outcome.DOUBTFUL if _is_far_out(end, last) else Outcome.CLIPPED
            cause = "starts before the video" if end <= last else f"ends after the video's {last:g} s"
            cause += ", far out; it is clipped" if outcome is Outcome.DOUBTFUL else ""
        row = next((row for row in label.merged if span in row.spans + row.wrong), label)
        problems.append(Problem(place_of(row), outcome, f"the {noun} {start:g} to {end:g} {cause}"))
    return tuple(kept)


def _is_far_out(end: float, duration: float) -> bool:
    return _IMPLAUSIBLE_OVERSHOOT * duration + _DURATION_SLACK_SECONDS < end < math.inf


def _fault(span: Span, duration: float | None) -> str | None:
    """Why a span is beyond the help of clipping."""
    if not (math.isfinite(span.start) and math.isfinite(span.end)):
        return "has a time that is NaN or infinite"
    if duration is not None and span.start >= duration:
        return f"starts after the video ends, at {duration:g} s"
    if span.end <= span.start:
        return "is reversed" if span.end < span.start else "has no length"
    if span.end <= 0:
        return "ends before the video starts"
    return f"ends past the limit of {limits.SECONDS:,} seconds" if span.end > limits.SECONDS else None


def _wrong_unit(labels: Sequence[Label], timed: int) -> Problem:
    overshoot = median(label.spans[-1].end / label.duration for label in labels if label.duration)
    times = [time for label in labels for time in label.spans[-1]]
    if all(0 <= label.spans[-1].start - 3600 < (label.duration or 0) for label in labels) and not all(
        time % 60 == 0 for time in times
    ):
        cure = f"the times probably count from an hour: for a table, add {setting('start_timecode', '01:00:00:00')}"
    elif overshoot <= 61 and 2 * sum(time % 60 == 0 for time in times) > len(times) + times.count(0):
        cure = f"a spreadsheet probably turned 1:02 into 01:02:00, which {setting('time_unit', 'mm:ss')} undoes"
    elif overshoot > 100:
        cure = f"the times are probably milliseconds: add {setting('time_unit', 'milliseconds')}"
    else:
        cure = f"the times are probably frames: add {setting('time_unit', 'frames')} and {setting('fps')}"
        cure += " (or the durations are not in seconds)"
    first = labels[0]
    return Problem(
        place_of(first),
        Outcome.ERROR,
        f"a span ends at {first.spans[-1].end:g} in a video of {first.duration:g} s, "
        f"and {len(labels):,} of {timed:,} labels are as far out; {cure}",
    )
