"""Seeded label noise, for measuring how well training and the audit bear it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Unpack, get_args

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, did_you_mean, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import Span, label_iou
from whenabouts.core.storage import StrPath
from whenabouts.labels import human_errors, marks
from whenabouts.labels.formats import jsonl
from whenabouts.labels.human_errors import SHORTEST
from whenabouts.labels.label import Label
from whenabouts.labels.options import NoiseKind, Reading, ReadingOptions
from whenabouts.labels.reading import read
from whenabouts.labels.writing import write

_DECIMALS = 2
_WRONG_RATE = 25 / 30  # frames of a video with 25 a second, taken for 30


@dataclass(frozen=True)
class Corruption:
    """What `corrupt` did."""

    out: Path
    """The noisy copy."""
    truth: Path
    """The clean labels, each marked `corrupted` or not."""
    labels: int
    """How many there are."""
    changed: int
    """How many were made wrong."""
    changed_iou: float | None
    """The changed labels' mean IoU with the truth; a swapped sentence counts as 0. None where spans were removed."""
    overall_iou: float | None
    """The same mean over all labels with spans, the unchanged too."""
    dropped_fields: list[str]
    """The user's other fields, which the copy lacks since they might give the truth away."""


def corrupt(
    labels: StrPath,
    out: StrPath,
    *,
    kind: NoiseKind = "moved",
    ratio: float | None = None,
    level: float | None = None,
    seed: int = 0,
    truth: StrPath | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Corruption:
    """Write a copy of a label file in which some labels are made wrong, and the truth beside it.

    Args:
        labels: A label file or folder.
        out: The noisy copy, whose suffix picks the format.
        kind: Spans have their ends `moved`, are put at `random`, `lag` or are `removed`; or sentences are `swapped`
            for another video's. Times are `rounded-5` or `rounded-10` to those seconds; sentences are `exchanged`
            within a video; labellers have `habits`; or times `drift`, as if read at the wrong frame rate.
        ratio: The share of labels to change; by default half of them, or all when a `level` is given.
        level: For `moved`, gives each changed span an IoU of 1 - level with its truth.
        seed: Seeds which labels change, and how.
        truth: A .jsonl file for the clean labels, each marked `corrupted` or not; by default `<out>.truth.jsonl`.
        overwrite: Replace files that are not this verb's own earlier output.
        reading: What the file does not say about itself; see `whenabouts.labels.Reading`.

    Returns:
        The two files, and how much was changed.

    Raises:
        WhenaboutsError: An argument is out of range, the labels cannot be read or lack the durations that moving needs,
            or a file cannot be written.
    """
    out = Path(out)
    truth = Path(truth) if truth else out.with_name(f"{out.stem}.truth.jsonl")
    inputs = labels, reading.get("durations")
    outputs = Outputs("labels corrupt", [out, truth], overwrite, inputs=inputs, is_quick=True)
    if out.resolve() == truth.resolve() or truth.suffix != ".jsonl":
        raise WhenaboutsError(f"the truth needs a .jsonl file of its own, not {truth}")
    clean = read(labels, Reading(**reading))
    noisy = corrupt_labels(clean, kind, (0.5 if level is None else 1.0) if ratio is None else ratio, seed, level)
    changed = [new.spans != old.spans or new.query != old.query for new, old in zip(noisy, clean, strict=True)]
    marked = zip(clean, changed, strict=True)
    with outputs.writing():
        write(noisy, out)
        jsonl.write([replace(label, extra={**label.extra, "corrupted": flag}) for label, flag in marked], truth)
    ious = [
        (label_iou(new.spans, old.spans) if new.query == old.query else 0.0)
        for new, old, flag in zip(noisy, clean, changed, strict=True)
        if flag and new.spans
    ]
    untouched = sum(bool(label.spans) for label in clean) - len(ious)
    return Corruption(
        out,
        truth,
        labels=len(clean),
        changed=sum(changed),
        changed_iou=fmean(ious) if ious else None,
        overall_iou=(sum(ious) + untouched) / (len(ious) + untouched) if ious else None,
        dropped_fields=sorted({key for label in clean for key in label.extra} - noisy[0].extra.keys()),
    )


def corrupt_labels(
    labels: Sequence[Label], kind: str, ratio: float, seed: int, level: float | None = None
) -> list[Label]:
    """A copy of `labels`, in their order, with a share `ratio` of those that have spans made wrong.

    With a `level`, each moved span has an IoU of 1 - level with its truth. Every label loses its extra fields, since
    any of them might give the truth away. `absent` and wrong spans stay, unless the noise now contradicts them.
    Under `habits` each label gains the name of its made-up labeller.
    """
    _check_request(labels, kind, ratio, level)
    random = Random(seed)
    labelled = [index for index, label in enumerate(labels) if label.spans]
    # One shuffle whatever the ratio, so that under one seed a higher ratio changes a superset of the labels.
    random.shuffle(labelled)
    chosen = labelled[: round(ratio * len(labelled))]
    noisy = [replace(label, extra={}, merged=()) for label in labels]
    if kind == "habits":
        noisy = human_errors.with_habits(noisy, chosen, random)
    elif kind == "exchanged":
        noisy = human_errors.exchanged(noisy, labelled, len(chosen))
        if (done := sum(new.query != old.query for new, old in zip(noisy, labels, strict=True))) < len(chosen) - 1:
            log.warning("only %d labels could trade sentences with another of their video", done)
    else:
        for index in chosen:
            noisy[index] = _spoilt(noisy[index], kind, level, labels, random)
    return marks.without_marks(noisy, list(marks.contradictions(noisy)))


def _spoilt(label: Label, kind: str, level: float | None, labels: Sequence[Label], random: Random) -> Label:
    if kind == "removed":
        return replace(label, spans=())
    if kind == "swapped":
        return replace(label, query=_other_query(label, labels, random), wrong=())
    assert label.duration is not None
    duration = label.duration
    moved = [
        _MOVES[kind](span, duration, random) if level is None else _at_level(span, duration, level, random)
        for span in label.spans
    ]
    return replace(label, spans=tuple(_rounded(span, duration) for span in moved))


def _check_request(labels: Sequence[Label], kind: str, ratio: float, level: float | None) -> None:
    kinds = get_args(NoiseKind)
    if kind not in kinds:
        raise WhenaboutsError(f"no noise is called {kind!r}{did_you_mean(kind, kinds)}; use one of {', '.join(kinds)}")
    if not 0 <= ratio <= 1:
        raise WhenaboutsError(f"{setting('ratio')} is {ratio}; it must be a share from 0 to 1")
    if level is not None and (kind != "moved" or not 0 <= level < 1):
        raise WhenaboutsError(
            f"{setting('level')} is 1 - IoU, from 0 to below 1, and goes with {setting('kind', 'moved')} only"
        )
    if kind == "swapped" and len({label.query for label in labels}) < 2:
        raise WhenaboutsError("swapping needs at least two different sentences")
    for label in labels:
        if kind in (*_MOVES, "habits") and label.spans and label.duration is None:
            raise WhenaboutsError(
                f"moving spans needs durations, and {label.video!r} has none; add {setting('durations')}"
            )


def _moved(span: Span, duration: float, random: Random) -> Span:
    """CTR's noise: each end moves uniformly by up to the span's length; then clip and order."""
    while True:
        moved = Span(*sorted(min(max(time + random.uniform(-1, 1) * span.length, 0), duration) for time in span))
        if moved.length >= SHORTEST * min(span.length, duration):
            return moved


def _anywhere(span: Span, duration: float, random: Random) -> Span:
    start = random.uniform(0, duration - span.length)
    return Span(start, start + span.length)


def _late(span: Span, duration: float, random: Random) -> Span:
    """Late by half to one length. At the video's end the span is cut short, as a late annotator's would be."""
    lag = random.uniform(0.5, 1) * span.length
    return Span(min(span.start + lag, duration - SHORTEST * span.length), min(span.end + lag, duration))


def _at_level(span: Span, duration: float, level: float, random: Random) -> Span:
    """Move each end in or out, by random shares of the error, so that the IoU is exactly 1 - level."""
    wanted, share = 1 - level, random.random()
    # Growing by g in all and shrinking by s in all gives IoU = (length - s) / (length + g).
    allowance = level * span.length
    room = span.start, duration - span.end
    grown = [
        min(part * allowance / wanted, space) if random.random() < 0.5 else 0.0
        for part, space in zip((share, 1 - share), room, strict=True)
    ]
    shrink = max(allowance - wanted * sum(grown), 0.0)
    # Any error that the video left no room for is made up by shrinking an end that did not grow.
    if all(grown) and shrink > 1e-9:
        grown[0], shrink = 0.0, allowance - wanted * grown[1]
    from_start = shrink * (0.0 if grown[0] else 1.0 if grown[1] else share)
    return Span(span.start - grown[0] + from_start, span.end + grown[1] - (shrink - from_start))


_MOVES: dict[str, Callable[[Span, float, Random], Span]] = {
    "moved": _moved,
    "random": _anywhere,
    "lag": _late,
    "drift": lambda span, *_: Span(span.start * _WRONG_RATE, span.end * _WRONG_RATE),
    "rounded-5": lambda span, duration, _: human_errors.on_a_grid(span, duration, 5),
    "rounded-10": lambda span, duration, _: human_errors.on_a_grid(span, duration, 10),
}


def _other_query(label: Label, labels: Sequence[Label], random: Random) -> str:
    """Another label's sentence, from another video where one can be drawn."""
    for _ in range(100):
        other = random.choice(labels)
        if other.query != label.query and other.video != label.video:
            return other.query
    return next(other.query for other in labels if other.query != label.query)


def _rounded(span: Span, duration: float) -> Span:
    rounded = Span(max(round(span.start, _DECIMALS), 0.0), min(round(span.end, _DECIMALS), duration))
    return rounded if rounded.length > 0 else span
