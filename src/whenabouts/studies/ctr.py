"""`study ctr`: the paper's tables 2, 4 and 5 and figures 3, 5 and 6, with half the labels moved."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whenabouts.core import plots
from whenabouts.core.errors import chosen_from
from whenabouts.core.spans import label_iou
from whenabouts.settings.presets import resolve
from whenabouts.settings.published import CTR_AS_PRINTED
from whenabouts.studies.noise import CTR
from whenabouts.studies.runner import Corruption, Run, Study
from whenabouts.studies.tables import Table, recalls
from whenabouts.training.co_teaching import CoTeaching
from whenabouts.training.fitting import Fitted
from whenabouts.training.method import Method
from whenabouts.training.mixture import fit_mixture, scale

HALF_MOVED = Corruption("moved", 0.5)
TIMELINES = 6
_NO_CURRICULUM = {"teaching.balanced_weights": False, "teaching.controllers": False}

TABLES: dict[str, tuple[str, Mapping[str, Mapping[str, Any]]]] = {
    "table-2": (
        "CTR table 2: the method's parts",
        {
            "backbone": {"co_teaching": False},
            "1: divide, warm up": _NO_CURRICULUM | {"teaching.refine": False},
            "2: refine, warm up": _NO_CURRICULUM | {"teaching.divide": False},
            "3: divide, refine": _NO_CURRICULUM | {"teaching.warm_up": 0},
            "4: divide, refine, warm up": _NO_CURRICULUM,
            "5: and balanced weights": {"teaching.controllers": False},
            "6: and controllers": {},
        },
    ),
    "table-4": (
        "CTR table 4: dividing and refining",
        {
            "as published": {},
            "Beta mixture": {"teaching.mixture": "beta"},
            **{f"τ1 = {each}": {"teaching.clean_threshold": each} for each in (0.4, 0.6)},
            "clean subset not sharpened": {"teaching.sharpen_clean": False},
            "noisy subset sharpened": {"teaching.sharpen_noisy": True},
        },
    ),
    "table-5": (
        "CTR table 5: the curriculum",
        {
            **{f"τ2 = {each}": {"teaching.relevant_threshold": each} for each in (0.45, 0.5, 0.55, 0.6)},
            **{f"{each} stages": {"teaching.stages": each} for each in (5, 10, 15, 20)},
        },
    ),
    "printed": (
        "The equations as printed",
        {
            "repaired": {},
            **{f"{key}={value}": {key: value} for key, value in CTR_AS_PRINTED.items()},
            "all as printed": CTR_AS_PRINTED,
        },
    ),
}
PLOTS = "losses.png", "timelines.png"


def study_ctr(study: Study, names: Sequence[str] = ()) -> list[Table]:
    """Write the tables, `losses.png` and `timelines.png`."""
    names = chosen_from(names, TABLES, "table")
    watched = _watched_run(study)
    _plot_losses(study, np.array(watched["losses"]), np.array(watched["moved"]))
    _plot_timelines(study, watched["timelines"])
    blind = {"setting": "blind", **recalls(study.blind())}
    tables = []
    for name in names:
        title, settings = TABLES[name]
        scores = {row: study.mean(row, Run({**CTR, **changes}, HALF_MOVED)) for row, changes in settings.items()}
        rows = [{"setting": row, **recalls(each)} for row, each in scores.items()]
        tables.append(Table(name, title, [*rows, blind]).save(study.out))  # type: ignore[list-item]
    return tables


def _watched_run(study: Study) -> dict[str, Any]:
    losses: list[list[float]] = []

    def watch(method: Method) -> None:
        if isinstance(method, CoTeaching):
            losses.append(method.disagreements(0).tolist())

    def trained_on(fitted: Fitted) -> list[int]:
        return [fitted.method.dataset.examples[each].label for each in fitted.method.labelled(fitted.method.train)]

    def moved(fitted: Fitted) -> list[bool]:
        return [fitted.method.dataset.labels[index].spans != study.train[index].spans for index in trained_on(fitted)]

    def timelines(fitted: Fitted) -> list[dict[str, Any]]:
        """The first wrong labels in the file, not the ones that came out best."""
        noisy = fitted.method.dataset.labels
        wrong = [index for index in trained_on(fitted) if label_iou(noisy[index].spans, study.train[index].spans) < 0.5]
        return [
            {
                "query": noisy[index].query,
                "duration": noisy[index].duration,
                "spans": [study.train[index].spans, noisy[index].spans, [each[:2] for each in found.moments]],
            }
            for index, found in zip(wrong[:TIMELINES], fitted.locate(fitted.model, wrong[:TIMELINES], 1), strict=True)
        ]

    measures = {"losses": lambda _: losses, "moved": moved, "timelines": timelines}
    return study.results("CTR", Run(CTR, HALF_MOVED), study.seeds[0], measures, watch)


def _plot_losses(study: Study, losses: np.ndarray, moved: np.ndarray) -> None:
    """`losses` is `(epochs, labels)`."""
    family, grid = resolve(study.preset, study.changes).teaching.mixture, np.linspace(0, 1, 200)
    subsets = ("clean", ~moved, plots.BLUE), ("noisy", moved, plots.ORANGE)
    with plots.figure(study.out / "losses.png", 11, 3) as figure:
        curves, *densities = figure.subplots(1, 3)
        for name, members, colour in subsets:
            curves.plot(losses[:, members].mean(1), color=colour, label=name)
        curves.set(title="Mean disagreement with the label", xlabel="epoch")
        for axes, epoch in zip(densities, (max(1, len(losses) // 3), len(losses) - 1), strict=True):
            scaled, bins = scale(losses[epoch]), np.linspace(0, 1, 31)
            for (name, members, colour), fitted in zip(
                subsets, fit_mixture(scaled, family).densities(grid).T, strict=True
            ):
                weights = np.full(members.sum(), (len(bins) - 1) / len(scaled))
                axes.hist(scaled[members], bins, weights=weights, color=colour, alpha=0.4, label=name)
                axes.plot(grid, fitted, color=colour, label=f"fitted {name}")
            axes.set(title=f"Density after epoch {epoch}", xlabel="disagreement, scaled")
        figure.legend(*densities[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _plot_timelines(study: Study, timelines: list[dict[str, Any]]) -> None:
    if not timelines:
        return
    with plots.figure(study.out / "timelines.png", 8, 1.15 * len(timelines)) as figure:
        for axes, timeline in zip(figure.subplots(len(timelines), squeeze=False)[:, 0], timelines, strict=True):
            for row, (spans, colour) in enumerate(
                zip(timeline["spans"], (plots.GREEN, plots.ORANGE, plots.BLUE), strict=True)
            ):
                axes.broken_barh([(start, end - start) for start, end in spans], (row - 0.35, 0.7), color=colour)
            axes.set_yticks(range(3), ["truth", "noisy label", "prediction"])
            axes.set(xlim=(0, timeline["duration"]), ylim=(2.6, -0.6))
            axes.set_title(timeline["query"][:110], fontsize=9)
        figure.supxlabel("seconds", fontsize=9)
