"""A picture of a search: each video's relevance over time, with its moments and their frames."""

import io
import math
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from PIL import Image

from whenabouts import video
from whenabouts.core import plots
from whenabouts.core.console import log, printable
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Floats, clock_text

_MOST_VIDEOS, _MOST_FRAMES, _FRAMES_ACROSS = 10, 20, 5
_CURVE_INCHES, _FRAME_INCHES = 1.05, 1.7
_COLOURS = {"picture": plots.ORANGE, "words": plots.GREEN}


class Curve(NamedTuple):
    edges: Floats  # of the rows, in seconds
    relevance: Floats

    def peak_within(self, moment: Moment) -> float:
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        inside = (moment.start <= middles) & (middles <= moment.end)
        return middles[inside][self.relevance[inside].argmax()] if inside.any() else moment.start


def draw_timeline(query: str, curve_of: Callable[[str], Curve], moments: Sequence[Moment], out: Path) -> None:
    """Draw the best moments' videos, and under them a frame of each moment. Both are numbered by rank."""
    videos = list(dict.fromkeys(moment.video_id for moment in moments))
    curves = {video_id: curve_of(video_id) for video_id in videos[:_MOST_VIDEOS]}
    ranked = [(rank, moment) for rank, moment in enumerate(moments, start=1) if moment.video_id in curves]
    framed = [(rank, moment) for rank, moment in ranked if moment.path][:_MOST_FRAMES]
    frame_rows = math.ceil(len(framed) / _FRAMES_ACROSS)
    heights = _CURVE_INCHES * len(curves), _FRAME_INCHES * frame_rows + 0.01
    with plots.figure(out, 10, 0.4 + sum(heights)) as figure:
        more = f"  (the best {len(curves)} of {len(videos)} videos)" if len(videos) > len(curves) else ""
        figure.suptitle(f"“{_short(query, 100)}”{more}", x=0.01, ha="left", fontsize=12)
        above, below = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
        for axes, video_id in zip(above.subplots(len(curves), squeeze=False)[:, 0], curves, strict=True):
            _draw_curve(axes, curves[video_id], [each for each in ranked if each[1].video_id == video_id])
        for place, (rank, moment) in enumerate(framed, start=1):
            _draw_frame(below.add_subplot(frame_rows, _FRAMES_ACROSS, place), rank, moment, curves[moment.video_id])


def _short(text: str, length: int) -> str:
    line = printable(text)
    return line if len(line) <= length else line[: length - 1] + "…"


def _draw_curve(axes: Axes, curve: Curve, ranked: Sequence[tuple[int, Moment]]) -> None:
    axes.stairs(curve.relevance, curve.edges, fill=True, color=plots.BLUE, alpha=0.45)
    for rank, moment in ranked:
        colour = _COLOURS[moment.matched]
        axes.axvspan(moment.start, moment.end, facecolor=(colour, 0.15), edgecolor=colour, linewidth=0.8)
        axes.text((moment.start + moment.end) / 2, 1.03, str(rank), ha="center", va="bottom", color=colour)
    axes.set(xlim=(0, curve.edges[-1]), ylim=(0, 1.4), yticks=(0, 1), ylabel="relevance")
    axes.set_title(_short(PurePath(ranked[0][1].video).name, 100), fontsize=9)
    axes.xaxis.set_major_locator(MaxNLocator(steps=(1, 1.5, 3, 6, 10), integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock_text(seconds, 0)))


def _draw_frame(axes: Axes, rank: int, moment: Moment, curve: Curve) -> None:
    times = f"{clock_text(moment.start, 0)}–{clock_text(moment.end, 0)}"
    what = f"“{_short(moment.words, 28)}”" if moment.words else _short(PurePath(moment.video).name, 28)
    axes.set_title(f"{rank}.  {times}  score {moment.score:.2f}\n{what}", fontsize=8, color=_COLOURS[moment.matched])
    axes.set_axis_off()
    axes.set_anchor("NW")
    try:
        jpeg = video.thumbnail(Path(moment.video), curve.peak_within(moment))
    except video.UnreadableVideo as error:
        log.warning("no thumbnail: %s", error)
    else:
        axes.imshow(np.asarray(Image.open(io.BytesIO(jpeg))))
