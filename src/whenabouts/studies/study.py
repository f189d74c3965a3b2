"""`study`: one of the studies, by name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.labels.reading import Labels
from whenabouts.settings.presets import resolve
from whenabouts.studies import ctr, noise
from whenabouts.studies.runner import Study
from whenabouts.studies.tables import Table

_SECONDS_FROM_RUN_TO_TABLE = 60


@on_device
def study(
    name: Literal["noise", "ctr", "hln"],
    train: Labels,
    test: Labels,
    *,
    out: StrPath,
    val: Labels | None = None,
    strict: bool = False,
    preset: str = "plain",
    settings: Mapping[str, Any] | None = None,
    seeds: Sequence[int] = (0, 1, 2),
    tables: Sequence[str] = (),
    methods: Sequence[str] = (),
    backbones: Sequence[str] = (),
    overwrite: bool = False,
    **source: Unpack[SourceOptions],
) -> list[Table]:
    """Make the papers' tables and plots on your data. Runs that are already in `out` are not done again.

    Args:
        name: `noise` for noisy labels, or `ctr` or `hln` for that paper's ablations.
        train: Clean training labels.
        test: Test labels, used only for the scores.
        out: The folder for the runs, tables and plots.
        val: Labels to stop on, in place of a held-out part of `train`. They are never corrupted.
        strict: Count a hit at an IoU above the threshold, as 2D-TAN and HLN do, and not at one equal to it.
        preset: The name of the settings that every run starts from.
        settings: Changes to them, as for `train`.
        seeds: Each run is made once with each of these.
        tables: The names of the tables to make; by default all.
        methods: For `noise`, the ways of training to compare.
        backbones: For `noise` and `hln`, the backbones to compare.
        overwrite: Replace tables and plots that are not this verb's own earlier output.
        source: Where the videos or features are, and how to read the labels; see `whenabouts.SourceOptions`.

    Returns:
        The tables, which are also written as CSV and Markdown.

    Raises:
        WhenaboutsError: A name or setting is unknown, the labels cannot be read, no test or validation label has a
            span, videos are missing, or `out` cannot be written.
    """
    from whenabouts.studies import hln

    resolve(preset, settings)
    if (module := {"noise": noise, "ctr": ctr, "hln": hln}.get(name)) is None:
        raise WhenaboutsError(f"there is no study {name!r}; use noise, ctr or hln")
    files = [*module.PLOTS, *(f"{table}.{suffix}" for table in tables or module.TABLES for suffix in ("csv", "md"))]
    paths = [Path(out, file) for file in files]
    with Outputs("study", paths, overwrite, inputs=[train, test, val], looks_own=_dates_from_the_runs).writing():
        sets = [train, test] if val is None else [train, test, val]
        training, testing, *validation = loading.load_together(sets, Source.of(**source))
        if not (scored := [label for label in testing.labels if label.spans]) or not seeds:
            raise WhenaboutsError("a study needs test labels with spans, and at least one seed")
        stop_on = [label for each in validation for label in each.labels if label.spans]
        if validation and not stop_on:
            raise WhenaboutsError(f"no label of {setting('val')} has a span, so there is nothing to stop on")
        changes = settings or {}
        opened = Study(training.labels, scored, training.features, Path(out), preset, changes, seeds, stop_on, strict)
        if name == "noise":
            return noise.study_noise(opened, tables, methods, backbones)
        return ctr.study_ctr(opened, tables) if name == "ctr" else hln.study_hln(opened, tables, backbones)


def _dates_from_the_runs(path: Path) -> bool:
    times = [run.stat().st_mtime for run in path.with_name("runs").glob(f"{'[0-9a-f]' * 16}.json")]
    return bool(times) and min(times) <= path.stat().st_mtime <= max(times) + _SECONDS_FROM_RUN_TO_TABLE
