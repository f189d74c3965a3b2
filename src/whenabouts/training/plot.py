"""The picture of a training run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.ticker import MaxNLocator

from whenabouts.core import plots
from whenabouts.metrics.detection import ClassScores
from whenabouts.training.loop import Epoch

_MOST_CLASSES = 30


def plot_run(history: Sequence[Epoch], kept: Epoch, scores: Mapping[str, Mapping[str, float]], path: Path) -> None:
    curves = {
        "Training loss": [epoch.loss for epoch in history],
        "Held-out R1@0.5 (%)": [epoch.validation.recall for epoch in history],
        "Labels distrusted (%)": [
            epoch.validation.distrusted and 100 * epoch.validation.distrusted for epoch in history
        ],
    }
    drawn = {title: [each for each in enumerate(values) if each[1] is not None] for title, values in curves.items()}
    drawn = {title: points for title, points in drawn.items() if points}
    with plots.figure(path, 3.4 * len(drawn), 2.9) as figure:
        for axes, (title, points) in zip(figure.subplots(1, len(drawn), squeeze=False)[0], drawn.items(), strict=True):
            axes.plot(*zip(*points, strict=True), marker="o", markersize=3)
            axes.axvline(kept.number, color=plots.GREY, linewidth=0.8, linestyle=":", label="epoch kept")
            axes.set(title=title, xlabel="epoch")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            if "R1" in title:
                for name, colour in (("training-free", plots.GREEN), ("blind", plots.ORANGE)):
                    if name in scores:
                        axes.axhline(scores[name]["R1@0.5"], color=colour, linestyle="--", linewidth=1, label=name)
                figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
            if "%" in title:
                axes.set_ylim(0, 1.15 * axes.get_ylim()[1])


def plot_classes(classes: Mapping[str, ClassScores], untrained: Mapping[str, ClassScores], path: Path) -> None:
    """The weakest classes first, as many as can be read."""
    names = sorted(classes, key=lambda name: classes[name].f1)[:_MOST_CLASSES]
    with plots.figure(path, 7, 1.4 + 0.4 * len(names)) as figure:
        axes = figure.subplots()
        for shift, label, scores in (-0.2, "trained", classes), (0.2, "training-free", untrained):
            if shown := {row + shift: scores[name].f1 for row, name in enumerate(names) if name in scores}:
                axes.barh(list(shown), list(shown.values()), height=0.38, label=label)
        axes.set_yticks(range(len(names)), [name[:40] for name in names], parse_math=False)
        axes.set(xlim=(0, 100), xlabel="Held-out F1 (%)", ylim=(len(names) - 0.5, -0.5))
        figure.legend(loc="outside lower center", ncols=2)
