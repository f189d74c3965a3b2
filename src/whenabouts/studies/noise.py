"""`study noise`: how much of its clean score each way of training keeps as the labels get worse."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from whenabouts.core import plots
from whenabouts.core.errors import chosen_from
from whenabouts.settings.presets import resolve
from whenabouts.settings.published import CTR_AS_PRINTED
from whenabouts.studies.runner import Corruption, Run, Study
from whenabouts.studies.tables import Table, recalls

CTR = {"co_teaching": True, "objective": "iou"}
METHODS = {
    "default": Run({"co_teaching": True, "objective": "likelihood"}),
    "control": Run({"co_teaching": False}, averaged=True),
    "plain": Run({"co_teaching": False}),
    "ctr": Run(CTR),
    "ctr-printed": Run(CTR | CTR_AS_PRINTED),
}
MOVED = {"clean": None, "20% moved": Corruption("moved", 0.2), "50% moved": Corruption("moved", 0.5)}
TABLES: dict[str, tuple[str, Mapping[str, Corruption | None]]] = {
    "ratios": ("CTR table 1: the share of labels moved", MOVED),
    "levels": (
        "CTR table 3: every label moved to an IoU of 1 − level",
        {"clean": None, "level 0.2": Corruption("moved", 1, 0.2), "level 0.5": Corruption("moved", 1, 0.5)},
    ),
    "kinds": (
        "Other kinds of noise",
        {
            "clean": None,
            "50% at random": Corruption("random", 0.5),
            "50% late": Corruption("lag", 0.5),
            "80% at random": Corruption("random", 0.8),
        },
    ),
    "human": (
        "People's errors",
        {
            "clean": None,
            "50% to 5 s": Corruption("rounded-5", 0.5),
            "50% to 10 s": Corruption("rounded-10", 0.5),
            "50% habits": Corruption("habits", 0.5),
        },
    ),
    "unforeseen": (
        "Unforeseen noise: kinds that the default's model of errors was not built for",
        {"clean": None, "50% exchanged": Corruption("exchanged", 0.5), "50% drifting": Corruption("drift", 0.5)},
    ),
    "partial": ("Partly labelled data", {"clean": None, "50% without spans": Corruption("removed", 0.5)}),
}
PLOTS = ("noise.png",)


def study_noise(
    study: Study, tables: Sequence[str] = (), methods: Sequence[str] = (), backbones: Sequence[str] = ()
) -> list[Table]:
    """Write each table, and `noise.png`. Empty choices mean all methods, all tables, and the study's backbone."""
    runs = {
        (backbone, method): replace(METHODS[method], changes={**METHODS[method].changes, "backbone": backbone})
        for backbone in backbones or [resolve(study.preset, study.changes).backbone]
        for method in chosen_from(methods, METHODS, "method")
    }
    results = [_table(study, name, runs).save(study.out) for name in chosen_from(tables, TABLES, "table")]
    _plot(study, results)
    return results


def _table(study: Study, name: str, runs: Mapping[tuple[str, str], Run]) -> Table:
    title, corruptions = TABLES[name]
    rows: list[dict[str, str | float]] = []
    for noise, corruption in corruptions.items():
        changed = study.changed(corruption)
        for (backbone, method), run in runs.items():
            clean = study.mean(f"{method}, clean", run)
            scores = study.mean(f"{method}, {noise}", replace(run, corruption=corruption))
            kept = 100 * scores["R1@0.5"] / max(clean["R1@0.5"], 1e-9)
            names = {"labels": noise, "backbone": backbone, "method": method}
            rows.append({**names, **recalls(scores), "% kept": kept, "% changed": changed})
    return Table(name, title, [*rows, {"labels": "clean", "method": "blind", **recalls(study.blind())}])


def _plot(study: Study, tables: Sequence[Table]) -> None:
    with plots.figure(study.out / "noise.png", 4 * len(tables), 3.3) as figure:
        panels = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
        for axes, table in zip(panels, tables, strict=True):
            *rows, blind = table.rows
            for line in dict.fromkeys((row["method"], row["backbone"]) for row in rows):
                points = [(row["labels"], row["R1@0.5"]) for row in rows if (row["method"], row["backbone"]) == line]
                axes.plot(*zip(*points, strict=True), marker="o", label="{} ({})".format(*line))
            axes.axhline(float(blind["R1@0.5"]), color="black", linestyle="--", linewidth=0.8, label="blind")
            axes.set(title=table.title.partition(":")[0], xlabel="training labels", xmargin=0.12)
            axes.tick_params("x", labelrotation=20)
        panels[0].set_ylabel("R1@0.5 on clean test labels")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2 * len(tables))
