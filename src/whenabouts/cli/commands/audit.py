"""`whenabouts audit`."""

import shlex
from pathlib import Path
from typing import Annotated, Unpack

import typer

import whenabouts
from whenabouts.cli.options import (
    ChangesOption,
    CompleteOption,
    OverwriteOption,
    SeedOption,
    parse_changes,
    with_source_options,
)
from whenabouts.core.console import log, printable
from whenabouts.data.options import SourceOptions
from whenabouts.labels.options import ReadingOptions

SHOWN = 5


@with_source_options
def audit(
    labels: Annotated[Path, typer.Argument(help="The label file, which is never changed.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the findings, the report and the corrections.")
    ],
    changes: ChangesOption = None,
    complete: CompleteOption = False,
    seed: SeedOption = 0,
    show_emails: Annotated[bool, typer.Option("--show-emails", help="Leave email addresses in the report.")] = False,
    overwrite: OverwriteOption = False,
    **source: Unpack[SourceOptions],
) -> None:
    """Rank the labels by how likely they are to be wrong, and suggest fixes. Run it again to resume."""
    from whenabouts.auditing import results
    from whenabouts.auditing.events import EVENTS
    from whenabouts.training import processes

    result = whenabouts.audit(
        labels,
        out=out,
        settings=parse_changes(changes),
        complete=complete,
        seed=seed,
        show_emails=show_emails,
        overwrite=overwrite,
        **source,
    )
    if processes.rank():
        return
    print(*result.summary.sentences(), sep="\n")
    if complete:
        missed = sum(event.extra["reason"] == "missed" for event in result.events)
        print(f"Missed events: {missed:,}. Wrong classes: {len(result.events) - missed:,}. See {out / EVENTS}.")
    if (by := result.summary.shift_by) is not None:
        shifted = out / "shifted" / labels.absolute().name  # a subtitle file's name tells its video
        step = shlex.join(["whenabouts", "labels", "shift", str(labels), str(shifted), f"--by={by:g}"])
        print(f"\n  {printable(step)}")
        if any(source.get(option) for option in ReadingOptions.__annotations__):
            print("\nAdd the options that say how to read the file, as you did here.")
    if not result.summary.can_judge:
        return
    for title, records in (("Worst videos", result.summary.worst_videos), ("Labellers", result.summary.labellers)):
        if records:
            print(f"\n{title}:")
        for record in records[:SHOWN]:
            print(f"  {printable(record.name)}: {record.flagged} of {record.labels} flagged")
    log.info("Your labels, with the corrections made, are in %s", out / result.corrected_name)
    log.info("Open %s, or review the suspects with `whenabouts serve --audit %s`", out / results.REPORT, out)
