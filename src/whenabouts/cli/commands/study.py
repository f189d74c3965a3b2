"""`whenabouts study`."""

from pathlib import Path
from typing import Annotated, Literal, Unpack

import typer

import whenabouts
from whenabouts.cli.options import (
    ChangesOption,
    OverwriteOption,
    PresetOption,
    StrictOption,
    parse_changes,
    with_source_options,
)
from whenabouts.core.console import log
from whenabouts.data.options import SourceOptions


@with_source_options
def study(
    name: Annotated[Literal["noise", "ctr", "hln"], typer.Argument(help="Noisy labels, CTR's ablations or HLN's.")],
    train: Annotated[Path, typer.Argument(help="Clean training labels.")],
    test: Annotated[Path, typer.Argument(help="Test labels, used only for the scores.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for runs, tables and plots.")],
    val: Annotated[Path | None, typer.Option(metavar="LABELS", help="Stop on these, not on held-out videos.")] = None,
    strict: StrictOption = False,
    preset: PresetOption = "plain",
    changes: ChangesOption = None,
    seeds: Annotated[
        list[int] | None, typer.Option("--seed", min=0, help="Repeat for several; 0, 1 and 2 by default.")
    ] = None,
    tables: Annotated[list[str] | None, typer.Option("--table", help="Only this table. Repeat for several.")] = None,
    methods: Annotated[list[str] | None, typer.Option("--method", help="For noise: only this way of training.")] = None,
    backbones: Annotated[
        list[str] | None, typer.Option("--backbone", help="For noise and hln: a backbone to compare.")
    ] = None,
    overwrite: OverwriteOption = False,
    **source: Unpack[SourceOptions],
) -> None:
    """Make the papers' tables and figures on your data. Run it again to resume."""

    results = whenabouts.study(
        name,
        train,
        test,
        out=out,
        val=val,
        strict=strict,
        preset=preset,
        settings=parse_changes(changes),
        seeds=seeds or (0, 1, 2),
        tables=tables or (),
        methods=methods or (),
        backbones=backbones or (),
        overwrite=overwrite,
        **source,
    )
    print("\n".join(table.markdown() for table in results))
    log.info("Tables and plots are in %s", out)
