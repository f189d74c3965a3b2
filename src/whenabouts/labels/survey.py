"""A survey of a label file: its counts, the spread of its spans, and every problem."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from whenabouts.core.errors import setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import Floats
from whenabouts.core.storage import StrPath, check_drawing_name
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading, ReadingOptions
from whenabouts.labels.problems import Outcome, Problem
from whenabouts.labels.reading import Labels, collection_paused, parse
from whenabouts.labels.validation import validate

_BINS = 25


@dataclass(frozen=True)
class Survey:
    """What `check` found."""

    format: str
    """The name of the format that the file was recognised as."""
    labels: list[Label]
    """Those that can be used."""
    problems: list[Problem]
    """Each with its place, its cause and what becomes of the label."""

    def counts(self) -> dict[str, int]:
        outcomes = [problem.outcome for problem in self.problems]
        return {
            "labels": len(self.labels),
            "videos": len({label.video for label in self.labels}),
            "spans": sum(len(label.spans) for label in self.labels),
            "absent": sum(label.absent for label in self.labels),
            "wrong_windows": sum(len(label.wrong) for label in self.labels),
            "without_spans": sum(not label.is_answered for label in self.labels),
            "without_duration": sum(label.duration is None for label in self.labels),
            "clipped": outcomes.count(Outcome.CLIPPED),
            "doubtful": outcomes.count(Outcome.DOUBTFUL),
            "left_out": outcomes.count(Outcome.LEFT_OUT),
            "errors": outcomes.count(Outcome.ERROR),
        }

    def lengths(self) -> Floats:
        """Each span's length in seconds."""
        return np.array([span.length for label in self.labels for span in label.spans], float)

    def positions(self) -> Floats:
        """`(spans, 2)`: starts and ends as shares of their videos, where durations are known."""
        shares = [time / it.duration for it in self.labels if it.duration for span in it.spans for time in span]
        return np.array(shares, float).reshape(-1, 2)


@collection_paused()
def check(
    labels: Labels, *, plot: StrPath | None = None, overwrite: bool = False, **reading: Unpack[ReadingOptions]
) -> Survey:
    """Read a label file to its end, whatever is wrong with its rows, and draw its spans to `plot`.

    Args:
        labels: A label file or folder, or a list of labels.
        plot: A .png, .svg or .pdf file for a drawing of the spans' lengths and positions.
        overwrite: Replace a `plot` that is not this verb's own earlier drawing.
        reading: What the file does not say about itself; see `whenabouts.labels.Reading`.

    Returns:
        The usable labels, and every problem with its place.

    Raises:
        WhenaboutsError: The file as a whole cannot be read, or `plot` cannot be written.
    """
    outputs = Outputs("labels check", [plot], overwrite, inputs=[labels], is_quick=True)
    if plot is not None:
        check_drawing_name(plot)
    name, rows = parse(labels, Reading(**reading))
    survey = Survey(name, *validate(rows))
    if plot is not None and len(survey.lengths()):
        with outputs.writing():
            _draw(survey, Path(plot))
    return survey


def _draw(survey: Survey, path: Path) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

    from whenabouts.core.plots import figure

    lengths, positions = survey.lengths(), survey.positions()
    with figure(path, 11, 3.4) as drawing:
        by_length, by_time, by_ends = drawing.subplots(1, 3)
        by_length.hist(lengths, np.geomspace(lengths.min() / 1.1, lengths.max() * 1.1, _BINS + 1))
        by_length.set(title=f"Lengths of {len(lengths):,} spans", xlabel="seconds", ylabel="spans", xscale="log")
        by_length.xaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5) if lengths.max() < 300 * lengths.min() else (1,)),
            minor_formatter=NullFormatter(),
        )
        by_length.xaxis.set_major_formatter("{x:g}")
        if not len(positions):
            by_time.set_title(f"Positions need durations: add {setting('durations')}")
            by_time.set_axis_off()
            by_ends.set_axis_off()
            return
        times = (np.arange(200) + 0.5) / 200
        begun, ended = (np.searchsorted(np.sort(ends), times) for ends in positions.T)
        by_time.fill_between(times, (begun - ended) / len(positions))
        by_time.set(title="Where spans lie", xlabel="time in the video", ylabel="spans that cover it", ylim=0)
        cells = by_ends.hist2d(*positions.T, bins=_BINS, range=[(0, 1), (0, 1)], cmin=1, cmap="viridis_r", norm="log")
        by_ends.set(title="Starts and ends", xlabel="start", ylabel="end")
        drawing.colorbar(cells[-1], label="spans", format="{x:g}").minorticks_off()
        for axis in by_time.xaxis, by_time.yaxis, by_ends.xaxis, by_ends.yaxis:
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
