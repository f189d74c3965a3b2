"""`study`: one of the studies, by name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.labels.reading import Labels
from whenabouts.settings.presets import resolve
from whenabouts.studies.ctr import study_ctr
from whenabouts.studies.noise import study_noise
from whenabouts.studies.runner import Study
from whenabouts.studies.tables import Table


def study(
    name: Literal["noise", "ctr", "hln"],
    train: Labels,
    test: Labels,
    *,
    out: StrPath,
    preset: str = "plain",
    settings: Mapping[str, Any] | None = None,
    seeds: Sequence[int] = (0, 1, 2),
    tables: Sequence[str] = (),
    methods: Sequence[str] = (),
    backbones: Sequence[str] = (),
    **source: Unpack[SourceOptions],
) -> list[Table]:
    """Write a study's tables and plots to `out`. Runs that are already there are not done again."""
    resolve(preset, settings)
    training, testing = loading.load_together([train, test], Source.of(**source))
    if not (scored := [label for label in testing.labels if label.spans]) or not seeds:
        raise WhenaboutsError("a study needs test labels with spans, and at least one seed")
    opened = Study(training.labels, scored, training.features, Path(out), preset, settings or {}, seeds)
    match name:
        case "noise":
            return study_noise(opened, tables, methods, backbones)
        case "ctr":
            return study_ctr(opened, tables)
        case "hln":
            from whenabouts.studies.hln import study_hln

            return study_hln(opened, tables, backbones)
    raise WhenaboutsError(f"there is no study {name!r}; use noise, ctr or hln")
