"""`study`: one of the studies, by name."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath
from whenabouts.data.options import SourceOptions
from whenabouts.labels.reading import Labels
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
    opened = Study.open(train, test, out=out, preset=preset, settings=settings, seeds=seeds, **source)
    match name:
        case "noise":
            return study_noise(opened, tables, methods, backbones)
        case "ctr":
            return study_ctr(opened, tables)
        case "hln":
            from whenabouts.studies.hln import study_hln

            return study_hln(opened, tables, backbones)
    raise WhenaboutsError(f"there is no study {name!r}; use noise, ctr or hln")
