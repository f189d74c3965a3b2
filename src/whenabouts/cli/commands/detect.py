"""`whenabouts detect` and `whenabouts suggest`."""

import sys
from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Exit, Option

import whenabouts
from whenabouts.cli.options import (
    DeviceOption,
    EncoderOption,
    LibraryOption,
    ModelOption,
    MomentsFormatOption,
    OverwriteOption,
    SinceOption,
    UntilOption,
    with_source_options,
)
from whenabouts.core.console import log
from whenabouts.data.options import SourceOptions


def detect(
    paths: Annotated[list[Path] | None, Argument(help="Videos or folders; by default, all that is indexed.")] = None,
    features: Annotated[list[Path] | None, Option(metavar="PATH", help="Feature files, in place of videos.")] = None,
    model: ModelOption = None,
    query: Annotated[
        list[str] | None, Option(metavar="SENTENCE", help="Look for this, not the model's classes. Repeat for more.")
    ] = None,
    min_score: Annotated[float | None, Option(metavar="X", help="From 0 to 1.  [default: 0.5]")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    format: MomentsFormatOption = "table",
    library: LibraryOption = None,
    encoder: EncoderOption = None,
    device: DeviceOption = None,
) -> None:
    """List every occurrence of each class, with counts and total time. The exit status is 1 where there is none."""
    from whenabouts.exports.tables import render, totals

    moments = whenabouts.detect(
        *paths or (),
        model=model,
        queries=query or (),
        min_score=min_score,
        features=features or (),
        since=since,
        until=until,
        library=library,
        encoder=encoder,
        device=device,
    )
    sys.stdout.write(render(moments, format, "detections"))
    # Beside a format for programs, the totals go where they do not spoil it.
    summary = f"\n{totals(moments)}" if moments else "nothing was detected\n"
    (sys.stdout if format == "table" and moments else sys.stderr).write(summary)
    raise Exit(0 if moments else 1)


@with_source_options
def suggest(
    labels: Annotated[Path, Argument(help="The label file, as far as it goes.")],
    out: Annotated[Path, Option(metavar="FILE", help="The label file to write the suggestions to.")],
    model: ModelOption = None,
    top: Annotated[int, Option(metavar="K", help="Suggest at most this many moments.")] = 20,
    overwrite: OverwriteOption = False,
    **source: Unpack[SourceOptions],
) -> None:
    """Write the moments most worth labelling next, as a label file to correct."""
    from whenabouts.labels.writing import format_of

    if chosen := whenabouts.suggest(labels, out=out, model=model, top=top, overwrite=overwrite, **source):
        is_table = format_of(out) == "csv"
        cure = "put an x under `wrong` for each false one" if is_table else "move each false one to wrong_windows"
        log.info("Wrote %d to %s. Correct their times, and %s.", len(chosen), out, cure)
    else:
        log.warning("nothing is left to suggest: all that looks like these classes is labelled")
