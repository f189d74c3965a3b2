"""Why a moment was chosen: each level's words, score map and timeline (HLN figure 8)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from whenabouts.core import devices, plots
from whenabouts.core.console import printable
from whenabouts.core.spans import Floats, ScoredSpan, clock_text, iou
from whenabouts.data.batch import make_batch
from whenabouts.data.windows import Window
from whenabouts.inference.model import Model
from whenabouts.inference.query import levels_read_by
from whenabouts.library.recipe import FeatureSource
from whenabouts.networks.hierarchy import Hierarchy, each_level
from whenabouts.text.levels import level_texts

MOST_WORDS = 30  # of a level, to weigh and draw


@dataclass(frozen=True)
class Level:
    words: list[str]
    weights: Floats  # how far the moment's score falls when each word is left out
    spans: Floats  # (candidates, 2), seconds from the video's zero
    scores: Floats  # (candidates,), in 0..1
    relevance: Floats  # (rows,), in 0..1


def explain(
    model: Model, features: FeatureSource, sentence: str, window: Window, moment: ScoredSpan, out: Path
) -> None:
    """Draw to `out` how `model` sees a window round `moment`."""
    levels = weigh_levels(model, features, sentence, window, moment)
    when = f"{clock_text(moment.start)} to {clock_text(moment.end)}"
    height = max(2.3, 0.16 * max(len(level.words) for level in levels))
    with plots.figure(out, 11, 0.4 + height * len(levels)) as figure:
        figure.suptitle(f"The moment from {when}, in orange, with score {moment.score:.2f}", x=0.01, ha="left")
        panels = figure.subfigures(len(levels), squeeze=False)[:, 0]
        for number, (level, panel) in enumerate(zip(levels, panels, strict=True), 1):
            words, score_map, timeline = panel.subplots(1, 3, width_ratios=(1, 1.3, 2.5))
            _draw_words(words, level, f"Level {number}: words' weight" if len(levels) > 1 else "Words' weight")
            _draw_map(score_map, level, moment)
            _draw_timeline(timeline, level, moment)


@torch.inference_mode()
def weigh_levels(
    model: Model, features: FeatureSource, sentence: str, window: Window, moment: ScoredSpan
) -> list[Level]:
    """A model without the hierarchy is asked each level's text as a query of its own."""
    if isinstance(model.networks[0], Hierarchy):
        texts = levels_read_by(model, [sentence])[0]
        settings = model.networks[0].settings
        scored = range(len(texts)) if settings.scores_each_level else [len(texts) - 1]
        return [_weigh(model, features, window, moment, texts, level) for level in scored]
    distinct = dict.fromkeys(level_texts([sentence])[0])
    return [_weigh(model, features, window, moment, [text], 0) for text in distinct]


def _weigh(
    model: Model, features: FeatureSource, window: Window, moment: ScoredSpan, texts: Sequence[str], level: int
) -> Level:
    words = texts[level].split()
    shortened = [" ".join(words[:gone] + words[gone + 1 :]) or "." for gone in range(min(len(words), MOST_WORDS))]
    encoded = model.sentence_reader.encode([*texts, *shortened])
    whole = encoded[: len(texts)]
    queries = [whole, *([*whole[:level], each, *whole[level + 1 :]] for each in encoded[len(texts) :])]
    batch = make_batch([window], [window.read(features)], [0] * len(queries), queries, devices.device(), model.bank)
    scores = each_level(model.networks, batch)[level - len(texts)]
    valid, beliefs = scores.mask[0], model.beliefs(scores)
    relevance = beliefs.row_relevance(batch)[0].cpu().numpy()
    spans, credit = scores.spans[0, valid].cpu().numpy() + window.start, beliefs.credit[:, valid].cpu().numpy()
    chosen = iou(spans, np.array(moment[:2])).argmax()
    return Level(words[:MOST_WORDS], credit[0, chosen] - credit[1:, chosen], spans, credit[0], relevance)


def _draw_words(axes: Axes, level: Level, title: str) -> None:
    places = np.arange(len(level.words))
    axes.barh(places, level.weights, color=[plots.BLUE if weight > 0 else plots.GREY for weight in level.weights])
    axes.set_yticks(places, [printable(word)[:20] for word in level.words])
    axes.axvline(0, color=plots.GREY, linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.set(title=title, xlabel="fall in score without the word", ylim=(len(places) - 0.4, -0.6))


def _draw_map(axes: Axes, level: Level, moment: ScoredSpan) -> None:
    # Coarse scales have few candidates, so each point of the plane takes the score of the one nearest by IoU.
    edges = np.linspace(level.spans.min(), level.spans.max(), 81)
    plane = np.full((len(edges) - 1, len(edges) - 1), np.nan)
    for row, start in enumerate(edges[:-1]):
        spans = np.column_stack(np.broadcast_arrays(start, edges[row + 1 :]))
        plane[row, row:] = level.scores[iou(spans[:, None], level.spans[None]).argmax(1)]
    axes.figure.colorbar(axes.pcolormesh(edges, edges, plane, cmap="Blues", vmin=0), ax=axes)
    axes.plot(moment.end, moment.start, "o", color=plots.ORANGE, markerfacecolor="none", markeredgewidth=1.5)
    axes.set(title="Score of each span", xlabel="end", ylabel="start", ylim=(edges[-1], edges[0]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(3))
        axis.set_major_formatter(_clock)


def _draw_timeline(axes: Axes, level: Level, moment: ScoredSpan) -> None:
    edges = np.linspace(level.spans.min(), level.spans.max(), len(level.relevance) + 1)
    axes.axvspan(moment.start, moment.end, color=plots.ORANGE, alpha=0.2, linewidth=0)
    axes.stairs(level.relevance, edges, color=plots.BLUE, baseline=None)
    axes.set(title="Relevance over time", xlim=(edges[0], edges[-1]), ylim=(0, None))
    axes.xaxis.set_major_formatter(_clock)


def _clock(seconds: float, _: float) -> str:
    return clock_text(max(0, seconds), 0)
