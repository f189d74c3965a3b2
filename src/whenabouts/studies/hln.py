"""`study hln`: the paper's tables I to VI, its with-and-without rows, and figures 2 and 7."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from whenabouts.core import plots
from whenabouts.core.errors import chosen_from
from whenabouts.inference.model import Model
from whenabouts.settings.hierarchy import DEFAULT_TEXTS, LevelText, Pooling
from whenabouts.settings.presets import resolve
from whenabouts.studies import hln_measures as measures
from whenabouts.studies.runner import Run, Study
from whenabouts.studies.tables import Table, recalls
from whenabouts.training.fitting import Fitted

Changes = dict[str, Any]
Row = Mapping[str, str | float]

BASELINE: Changes = {"hierarchy": False}
HLN: Changes = {"hierarchy": True}
# The paper's tables I to III come before MI-PUL: their best row is table IV's "GT".
HIERARCHY: Changes = HLN | {"levels.loss": "ground_truth"}
# Only the paper's objective puts all levels' scores on one scale, which comparing or pooling them needs.
COMPARABLE: Changes = HLN | {"objective": "iou"}
MAIN, MIDDLE, WHOLE = DEFAULT_TEXTS
REST: LevelText = "adverbials+attributives"
POOLINGS: tuple[Pooling, ...] = "last", "max", "mean"
LOSSES = "ground_truth", "label_smoothing", "pul", "mi_pul"
BACKBONES = "2d-tan", "ms-2d-tan", "cbln", "ctr"
PLOTS = "figure-2.png", "figure-7.png"


def study_hln(study: Study, tables: Sequence[str] = (), backbones: Sequence[str] = ()) -> list[Table]:
    """Write each table, and `figure-2.png` and `figure-7.png`. Empty choices mean all tables, and all backbones."""
    runs = _Runs(study, chosen_from(backbones or BACKBONES, ("compact", *BACKBONES), "backbone"))
    return [
        Table(name, TABLES[name][0], list(TABLES[name][1](runs))).save(study.out)
        for name in chosen_from(tables, TABLES, "table")
    ]


@dataclass(frozen=True)
class _Runs:
    study: Study
    backbones: Sequence[str]

    def each_seed(self, changes: Changes) -> list[dict[str, Any]]:
        """A run takes all the measures that any table wants of it, so that it is trained once, whichever asks first."""
        study = self.study
        settings = resolve(study.preset, {**study.changes, **changes})

        def is_run(*others: Changes) -> bool:
            return any(settings == resolve(study.preset, {**study.changes, **other}) for other in others)

        def asked(model: Model, part: LevelText) -> float:
            return replace(study, test=measures.only_part(study.test, part)).score(model)["R1@0.5"]

        wanted: dict[str, Callable[[Fitted], Any]] = {}
        if is_run(BASELINE, HLN):
            wanted["lengths"] = lambda fitted: measures.recall_by_length(fitted.model, study)
            wanted["asked"] = lambda fitted: {part: asked(fitted.model, part) for part in (MAIN, REST)}
        if is_run(*(COMPARABLE | {"levels.loss": loss} for loss in LOSSES)):
            wanted["levels"] = lambda fitted: measures.by_level(fitted.model, study)
        if is_run(COMPARABLE):
            wanted["pooled"] = lambda fitted: {
                pooling: study.score(measures.pooled(fitted.model, settings, pooling)) for pooling in POOLINGS
            }
        name = " ".join(f"{key}={value}" for key, value in changes.items())
        return [study.results(name, Run(changes), seed, wanted) for seed in study.seeds]

    def scores(self, changes: Changes) -> dict[str, float]:
        return recalls(_mean([each["scores"] for each in self.each_seed(changes)]))

    def levels(self, changes: Changes) -> list[dict[str, float]]:
        return [_mean(level) for level in zip(*(each["levels"] for each in self.each_seed(changes)), strict=True)]


def _mean(each: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {key: fmean(values[key] for values in each) for key in each[0]}


def _reading(*texts: LevelText) -> Changes:
    return BASELINE if texts == (WHOLE,) else HIERARCHY | {"levels.texts": texts}


def _table_1(runs: _Runs) -> Iterator[Row]:
    models: dict[str, tuple[LevelText, ...]] = {
        "Baseline1": (WHOLE,),
        "Baseline2": (WHOLE, WHOLE, WHOLE),
        "HLN1": (MAIN,),
        "HLN2": (MIDDLE,),
        "HLN3": (MAIN, MIDDLE),
        "HLN4": (MAIN, WHOLE),
        "HLN5": (MIDDLE, WHOLE),
        "HLN6": DEFAULT_TEXTS,
    }
    for name, texts in models.items():
        yield {"model": name, "levels": ", ".join(texts), **runs.scores(_reading(*texts))}


def _table_2(runs: _Runs) -> Iterator[Row]:
    firsts: tuple[LevelText, ...] = MAIN, "adverbials", "attributives"
    seconds: tuple[LevelText, ...] = MIDDLE, "main+attributives", REST
    for first in firsts:
        for second in seconds:
            yield {"level 1": first, "level 2": second, **runs.scores(_reading(first, second, WHOLE))}


def _table_3(runs: _Runs) -> Iterator[Row]:
    pyramids = [(prediction, every) for prediction in ("bottom_up", "top_down") for every in (False, True)]
    for fusion in ("joint", "individual"):
        for prediction, every in [("separate", True), ("fused", False), *pyramids]:
            changes = {"levels.fusion": fusion, "levels.prediction": prediction, "levels.every_level": every}
            scored = "every level" if every else "one map"
            yield {"fusion": fusion, "prediction": prediction, "scored": scored, **runs.scores(HIERARCHY | changes)}


def _table_4(runs: _Runs) -> Iterator[Row]:
    for loss in LOSSES:
        for name, texts in (("HLN4", (MAIN, WHOLE)), ("HLN6", DEFAULT_TEXTS)):
            yield {"loss": loss, "model": name, **runs.scores(_reading(*texts) | {"levels.loss": loss})}


def _table_5(runs: _Runs) -> Iterator[Row]:
    for loss in ("ground_truth", "pul", "mi_pul"):
        for number, level in enumerate(runs.levels(COMPARABLE | {"levels.loss": loss}), 1):
            yield {"loss": loss, "level": str(number), "FP": level["FP"], "FN": level["FN"]}


def _table_6(runs: _Runs) -> Iterator[Row]:
    for number, level in enumerate(runs.levels(COMPARABLE), 1):
        yield {"level": str(number), **{name: share for name, share in level.items() if name.startswith("R1")}}


def _pooling(runs: _Runs) -> Iterator[Row]:
    for pooling in POOLINGS:
        yield {"pooling": pooling, **recalls(_mean([each["pooled"][pooling] for each in runs.each_seed(COMPARABLE)]))}


def _parts(runs: _Runs) -> Iterator[Row]:
    parts = {"baseline": BASELINE, "+ hierarchy": HIERARCHY, "+ MI-PUL": HLN}
    for name, changes in parts.items():
        yield {"model": name, **runs.scores(changes | {"co_teaching": False})}
    yield {"model": "+ co-teaching", **runs.scores(HLN | {"co_teaching": True})}
    yield {"model": "blind", **recalls(runs.study.blind())}


def _backbones(runs: _Runs) -> Iterator[Row]:
    for backbone in runs.backbones:
        for name, hierarchy, co_teaching in (
            ("alone", False, False),
            ("HLN", True, False),
            ("co-teaching", False, True),
        ):
            changes = {"backbone": backbone, "hierarchy": hierarchy, "co_teaching": co_teaching}
            yield {"backbone": backbone, "with": name, **runs.scores(changes)}
    yield {"backbone": "blind", **recalls(runs.study.blind())}


def _figure_2(runs: _Runs) -> Iterator[Row]:
    trained: dict[str, dict[str, float]] = {
        "that part alone": {part: runs.scores(_reading(part))["R1@0.5"] for part in (MAIN, REST)}
    }
    for name, changes in (("whole sentences", BASELINE), ("whole sentences, HLN", HLN)):
        trained[name] = _mean([each["asked"] for each in runs.each_seed(changes)])
    series = {
        name: [each[part] for each in trained.values()] for name, part in (("main clause", MAIN), ("the rest", REST))
    }
    _bars(runs.study, "figure-2", "Asking with a part of each sentence", "trained on", list(trained), series)
    for name, each in trained.items():
        yield {"trained on": name, "asked the main clause": each[MAIN], "asked the rest": each[REST]}


def _figure_7(runs: _Runs) -> Iterator[Row]:
    results = {"baseline": runs.each_seed(BASELINE), "HLN": runs.each_seed(HLN)}
    ranges = results["HLN"][0]["lengths"]
    series = {
        name: [fmean(each["lengths"][words][1] for each in seeds) for words in ranges]
        for name, seeds in results.items()
    }
    _bars(runs.study, "figure-7", "By the sentence's length", "words", list(ranges), series)
    for words, baseline, hln in zip(ranges, *series.values(), strict=True):
        yield {
            "words": words,
            "labels": str(ranges[words][0]),
            "baseline": baseline,
            "HLN": hln,
            "gain": hln - baseline,
        }


def _bars(study: Study, name: str, title: str, axis: str, groups: list[str], series: dict[str, list[float]]) -> None:
    with plots.figure(study.out / f"{name}.png", 6.5, 3.3) as figure:
        axes = figure.subplots()
        for shift, (label, values) in zip((-0.2, 0.2), series.items(), strict=True):
            axes.bar_label(
                axes.bar([place + shift for place in range(len(groups))], values, 0.4, label=label), fmt="%.1f"
            )
        axes.set_xticks(range(len(groups)), groups)
        axes.set(title=title, xlabel=axis, ylabel="R1@0.5", ymargin=0.1)
        figure.legend(loc="outside upper right", ncols=2)


TABLES: dict[str, tuple[str, Callable[[_Runs], Iterator[Row]]]] = {
    "parts": ("The method's parts", _parts),
    "table-1": ("HLN table I: which levels", _table_1),
    "table-2": ("HLN table II: what the coarser levels read", _table_2),
    "table-3": ("HLN table III: fusion and prediction", _table_3),
    "table-4": ("HLN table IV: the coarser levels' loss", _table_4),
    "table-5": ("HLN table V: % of candidates over 0.05 outside the label (FP), and under it inside (FN)", _table_5),
    "table-6": ("HLN table VI: each level's share of the hits, in %, when the highest score answers", _table_6),
    "pooling": ("Pooling the levels at inference", _pooling),
    "backbones": ("HLN tables VII and VIII: each backbone with and without", _backbones),
    "figure-2": ("HLN figure 2: the neglect of main clauses, R1@0.5", _figure_2),
    "figure-7": ("HLN figure 7: R1@0.5 by the sentence's length", _figure_7),
}
