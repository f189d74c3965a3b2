"""Joining what was found in a video's overlapping windows into one answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whenabouts.core.spans import Floats, ScoredSpan, iou, suppress
from whenabouts.data.windows import Window

CUT_OFF_DISCOUNT = 0.8
START, END, SCORE, SEEN = range(4)  # the columns of a table of spans; SEEN is the score of the things alone


class WindowReading(NamedTuple):
    window: Window
    occurrences: Floats
    alternatives: Floats
    curves: Floats  # (3, steps), as in `Located`
    can_run_on: bool
    """An occurrence is as long as its thing stays, which may be many windows."""
    is_one_scene: bool


@dataclass(frozen=True)
class Located:
    table: Floats
    """`(moments, 4)`, best first. A score is the chance of being right, were its window all that is searched."""
    windows: Sequence[Window]
    relevance: Floats
    """In 0..1, for each row up to the end of the last window; 0 where no window was read."""
    levels: Floats
    """Likewise, how like the query each row is, in the bank's spreads."""
    row_chances: Floats
    """Likewise, the chance that each row by itself shows the query."""
    is_one_scene: bool
    """The picture does not cut, so what comes into view has arrived."""

    @property
    def moments(self) -> list[ScoredSpan]:
        return list(map(ScoredSpan._make, self.table[:, :SEEN].tolist()))


def joined(readings: Sequence[WindowReading], top: int, most_iou: float) -> Located:
    found = np.concatenate([_placed(reading.occurrences, reading.window) for reading in readings])
    found = _discounted(_run_on(found) if readings[0].can_run_on and len(readings) > 1 else found)
    found = found[suppress(found[:, :SCORE], found[:, SCORE], top)]
    if len(others := np.concatenate([_placed(reading.alternatives, reading.window) for reading in readings])):
        found = np.concatenate([found, _discounted(others)])
        # One window's alternatives are apart already, but for their offsets.
        found = found[suppress(found[:, :SCORE], found[:, SCORE], top, most_iou if len(readings) > 1 else 1, iou)]
    curves, weight = np.zeros((3, readings[-1].window.last), np.float32), np.zeros(readings[-1].window.last, np.float32)
    for window, _, _, own, *_ in readings:
        fade = np.bartlett(window.last - window.first + 2)[1:-1]
        curves[:, window.first : window.last] += fade * own.repeat(window.pooled, axis=1)[:, : len(fade)]
        weight[window.first : window.last] += fade
    relevance, levels, chances = curves / weight.clip(min=1e-9)
    is_one_scene = 2 * sum(each.is_one_scene for each in readings) > len(readings)
    return Located(found, [each.window for each in readings], relevance, levels, chances, is_one_scene)


def _placed(table: Floats, window: Window) -> Floats:
    """In the video's time, with two more columns: whether each span runs into a cut at its start, and at its end."""
    starts, ends = (table[:, :SCORE].astype(float) + window.start).clip(window.start, window.end).T
    step = window.seconds_per_row * window.pooled
    cuts = (window.first > 0) & (starts < window.start + step), window.video_goes_on & (ends > window.end - step)
    return np.column_stack([starts, ends, table[:, SCORE:], *cuts])[(ends > starts) & (table[:, SCORE] >= 0)]


def _run_on(found: Floats) -> Floats:
    """Carry each span that runs into a cut on through the next window's view of it, if that is about as sure."""
    kept: list[Floats] = []
    unfinished: list[Floats] = []
    for span in found[np.argsort(found[:, START], kind="stable")]:
        unfinished = [each for each in unfinished if each[-1] and each[END] > span[START]]
        alike = (
            each for each in unfinished if 0.5 < each[SCORE] / max(span[SCORE], 1e-9) < 2 and span[END] > each[END]
        )
        if (earlier := next(alike, None)) is None:
            kept.append(span)
            unfinished.append(span)
        else:
            earlier[END], earlier[-1] = span[END], span[-1]
            earlier[SCORE:-2] = np.maximum(earlier[SCORE:-2], span[SCORE:-2])
    return np.array(kept).reshape(-1, found.shape[1])


def _discounted(found: Floats) -> Floats:
    """A span that still runs into a cut is probably cut short, and the next window sees all of it."""
    found[:, SCORE:-2] *= np.where(found[:, -2:].any(axis=1), CUT_OFF_DISCOUNT, 1)[:, None]
    return found[:, :-2]
