import os
from pathlib import Path
from typing import Annotated

import typer

import whenabouts
from whenabouts.cli.commands.library import amount_of_video
from whenabouts.cli.options import DeviceOption, EncoderOption, LibraryOption
from whenabouts.core.console import log, printable
from whenabouts.core.errors import WhenaboutsError


def index(
    paths: Annotated[list[Path] | None, typer.Argument(help="Video files, or folders to walk.")] = None,
    features: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Import extracted features. Repeat to join several.")
    ] = None,
    library: LibraryOption = None,
    encoder: EncoderOption = None,
    seconds_per_row: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time that a row stands for; 1 for videos by default.")
    ] = None,
    device: DeviceOption = None,
) -> None:
    """Encode videos once, so that searching them is quick."""
    from whenabouts.library.catalogue import Library

    if not paths and not features:
        raise WhenaboutsError("name the videos or folders to index, or give --features")
    result = whenabouts.index(
        paths or (),
        features=features or (),
        library=library,
        encoder=encoder,
        seconds_per_row=seconds_per_row,
        device=device,
    )
    if not result.entries and not result.failures:
        raise WhenaboutsError(f"there are no videos in {', '.join(map(str, paths or ()))}")
    if "RANK" in os.environ:
        log.info("process %s encoded %s", os.environ["RANK"], amount_of_video(result.added))
    if int(os.environ.get("RANK", 0)) == 0:
        new = "" if "RANK" in os.environ else f", {len(result.added):,} new"
        print(printable(f"{amount_of_video(result.entries)} indexed{new}, in {Library(library).path}"))
        for failure in result.failures:
            print(printable(f"not indexed: {failure}"))
    if not result.entries:
        raise WhenaboutsError("none of the files could be read")
