"""`whenabouts train`, and the two commands that show what it will use: `settings` and `parse`."""

import json
from pathlib import Path
from typing import Annotated, Unpack

import typer

import whenabouts
from whenabouts.cli.options import (
    ChangesOption,
    CompleteOption,
    PresetOption,
    SeedOption,
    parse_changes,
    with_source_options,
)
from whenabouts.cli.scores import print_classes, print_scores
from whenabouts.core.console import log, printable
from whenabouts.data.options import SourceOptions


@with_source_options
def train(
    labels: Annotated[Path, typer.Argument(help="The label file.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write the model to.")],
    preset: PresetOption = "default",
    changes: ChangesOption = None,
    val: Annotated[
        Path | None, typer.Option(metavar="LABELS", help="Stop and score on these, not on held-out videos.")
    ] = None,
    holdout: Annotated[bool, typer.Option(help="Keep some videos out of training, to stop and score on.")] = True,
    complete: CompleteOption = False,
    start_from: Annotated[
        Path | None, typer.Option("--from", metavar="MODEL", help="Carry on from this model, with more labels.")
    ] = None,
    seed: SeedOption = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model that is already in --out.")] = False,
    **source: Unpack[SourceOptions],
) -> None:
    """Learn a model from labels, however careless. Run it again to resume."""
    from whenabouts.metrics.answers import RULES
    from whenabouts.training import processes
    from whenabouts.training.train import PLOT

    settings = parse_changes(changes) | ({} if holdout else {"holdout": 0})
    trained = whenabouts.train(
        labels,
        out=out,
        preset=preset,
        settings=settings,
        val=val,
        complete=complete,
        start_from=start_from,
        seed=seed,
        overwrite=overwrite,
        **source,
    )
    if processes.rank():
        return
    if trained.scores:
        print_scores(f"On {trained.held_out:,} held-out labels", trained.scores)
        print(RULES["any"])
    print_classes("Each class, where it was held out", trained.classes)
    if trained.classes and not complete:
        print("An occurrence that nobody labelled counts as false here, so precision is at least this.")
    if trained.verdict:
        print(printable(trained.verdict))
    if trained.distrusted is not None:
        print(f"About {trained.distrusted:.0%} of the labels are distrusted; `whenabouts audit` lists the suspects.")
    log.info("Saved the model in %s, with a plot of the run in %s", out, PLOT)


def settings(preset: PresetOption = "default", changes: ChangesOption = None) -> None:
    """List every setting that --set takes, with its value in a preset."""
    from whenabouts.settings.presets import flatten, resolve

    for key, value in flatten(resolve(preset, parse_changes(changes)).model_dump()):
        print(f"{key}={json.dumps(value, separators=(',', ':')) if not isinstance(value, str) else value}")


def parse(
    sentences: Annotated[list[str], typer.Argument(metavar="SENTENCE...", help="English sentences, each in quotes.")],
) -> None:
    """Show each sentence's three levels, a line each: main clause, with its adverbials, whole."""
    for levels in [whenabouts.parse(sentence) for sentence in sentences]:
        for level in levels:
            print(printable(level))
