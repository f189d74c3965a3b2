"""Giving labels the durations that are known of their videos."""

from collections.abc import Iterable
from dataclasses import replace

from whenabouts.core.errors import did_you_mean
from whenabouts.labels.label import Label
from whenabouts.labels.problems import Outcome, Problem, Row, shown
from whenabouts.labels.tables.footage import Footage
from whenabouts.labels.validation import place_of
from whenabouts.video.names import NEAR_MATCHES


def with_durations(rows: Iterable[Row], footage: Footage, over_column: bool) -> list[Row]:
    """Fill in missing durations, and note each video that `footage` knows nothing of.

    With `over_column`, the labels' own durations are a table's, and give way to those that are known.
    """
    rows = list(rows)
    firsts = {row.video: row for row in reversed(rows) if isinstance(row, Label)}
    wanted = list(reversed(firsts))
    durations = footage.durations(wanted)
    where, known = " and ".join(map(str, footage.paths)), footage.all_names()
    filled: list[Row] = [
        Problem(
            place_of(firsts[video]),
            Outcome.DOUBTFUL,
            f"{shown(video)} is not in {where}{did_you_mean(video, known) if index < NEAR_MATCHES else ''}",
        )
        for index, video in enumerate(video for video in wanted if video not in durations)
    ]
    for row in rows:
        if isinstance(row, Label) and (row.duration is None or over_column):
            duration = best_duration(durations.get(row.video), row.duration, footage.stated_seconds_per_row)
            row = replace(row, duration=duration)
        filled.append(row)
    return filled


def best_duration(known: float | None, column: float | None, known_to: float | None) -> float | None:
    """A known duration beats a column, which can only say where in the last `known_to` seconds the end lies."""
    if known is None or (column is not None and abs(known - column) < (known_to or 0)):
        return column
    return known
