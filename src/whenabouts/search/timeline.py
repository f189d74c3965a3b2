"""A picture of a search: each video's relevance over time, with its moments and their frames."""

import io
from collections.abc import Sequence
from pathlib import Path, PurePath
from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from PIL import Image

from whenabouts import plots, video
from whenabouts.console import log, printable
from whenabouts.search.moment import Moment
from whenabouts.search.pictures import Picture
from whenabouts.search.searcher import Searcher
from whenabouts.spans import Floats, clock_text

_MOST_VIDEOS, _FRAMES_PER_VIDEO = 8, 5
_COLOURS = {"picture": plots.ORANGE, "words": plots.GREEN}


def draw_timeline(searcher: Searcher, query: str | Picture, moments: Sequence[Moment], out: Path) -> None:
    """Draw the videos of the best moments. Moments are numbered by rank, as in the table."""
    by_video: dict[str, list[tuple[int, Moment]]] = {}
    for rank, moment in enumerate(moments, start=1):
        by_video.setdefault(moment.video_id, []).append((rank, moment))
    shown = list(by_video.items())[:_MOST_VIDEOS]
    heights = [2.7 if ranked[0][1].path else 1.3 for _, ranked in shown]
    with plots.figure(out, 10, 0.4 + sum(heights)) as figure:
        more = f"  (the best {len(shown)} of {len(by_video)} videos)" if len(by_video) > len(shown) else ""
        figure.suptitle(f"“{shorten(printable(str(query)), 100)}”{more}", x=0.01, ha="left", fontsize=12)
        panels = figure.subfigures(len(shown), height_ratios=heights, squeeze=False)[:, 0]
        for panel, (video_id, ranked) in zip(panels, shown, strict=True):
            path = ranked[0][1].path
            grid = panel.add_gridspec(2, _FRAMES_PER_VIDEO, height_ratios=(1, 1.6 if path else 1e-3))
            features, relevance = searcher.shelf_of(video_id).features, searcher.relevance(query, video_id)
            duration, step = features.duration(video_id), features.recipe.seconds_per_row
            edges = np.minimum(np.arange(len(relevance) + 1) * (step or duration / len(relevance)), duration)
            _draw_curve(panel.add_subplot(grid[0, :]), edges, relevance, ranked)
            for column, (rank, moment) in enumerate(ranked[:_FRAMES_PER_VIDEO] if path else ()):
                _draw_frame(panel.add_subplot(grid[1, column]), rank, moment)


def _draw_curve(axes: Axes, edges: Floats, relevance: Floats, ranked: Sequence[tuple[int, Moment]]) -> None:
    axes.stairs(relevance, edges, fill=True, color=plots.BLUE, alpha=0.45)
    for rank, moment in ranked:
        colour = _COLOURS[moment.matched]
        axes.axvspan(moment.start, moment.end, facecolor=(colour, 0.15), edgecolor=colour, linewidth=0.8)
        axes.text((moment.start + moment.end) / 2, 1.03, str(rank), ha="center", va="bottom", color=colour)
    axes.set(xlim=(0, edges[-1]), ylim=(0, 1.3), yticks=(0, 1), ylabel="relevance")
    axes.set_title(printable(PurePath(ranked[0][1].video).name))
    axes.xaxis.set_major_locator(MaxNLocator(steps=(1, 1.5, 3, 6, 10), integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock_text(seconds, 0)))


def _draw_frame(axes: Axes, rank: int, moment: Moment) -> None:
    assert moment.path
    axes.set_axis_off()
    times = f"{clock_text(moment.start, 0)}–{clock_text(moment.end, 0)}"
    said = f"\n“{shorten(printable(moment.words), 32, placeholder='…')}”" if moment.words else ""
    axes.set_title(f"{rank}.  {times}  score {moment.score:.2f}{said}", fontsize=8, color=_COLOURS[moment.matched])
    try:
        jpeg = video.thumbnail(moment.path, (moment.start + moment.end) / 2)
    except video.UnreadableVideo as error:
        log.warning("no thumbnail: %s", error)
    else:
        axes.imshow(np.asarray(Image.open(io.BytesIO(jpeg))))
        axes.set_anchor("NW")
