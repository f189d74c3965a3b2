"""`whenabouts audit`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from whenabouts.cli.options import ChangesOption, SeedOption, with_source_options
from whenabouts.console import log, printable
from whenabouts.options import SourceOptions

SHOWN = 5


@with_source_options
def audit(
    labels: Annotated[Path, typer.Argument(help="The label file, which is never changed.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the findings, the report and the corrections.")
    ],
    changes: ChangesOption = None,
    seed: SeedOption = 0,
    **source: Unpack[SourceOptions],
) -> None:
    """Rank the labels by how likely they are to be wrong, and suggest fixes. Run it again to resume."""
    from whenabouts.auditing import findings, run
    from whenabouts.settings.presets import parse_changes
    from whenabouts.training import processes

    result = run.audit(labels, out=out, settings=parse_changes(changes or []), seed=seed, **source)
    if processes.rank():
        return
    print(*result.summary.sentences(), sep="\n")
    for title, records in (("Worst videos", result.summary.worst_videos), ("Labellers", result.summary.labellers)):
        if records:
            print(f"\n{title}:")
        for record in records[:SHOWN]:
            print(f"  {printable(record.name)}: {record.flagged} of {record.labels} flagged")
    log.info("Open %s, or review the suspects with `whenabouts serve --audit %s`", out / findings.REPORT, out)


def register(app: typer.Typer) -> None:
    app.command()(audit)
