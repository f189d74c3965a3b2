import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import whenabouts
from whenabouts.cli.commands.library import amount_of_video
from whenabouts.cli.options import (
    DeviceOption,
    EncoderOption,
    EncodingOption,
    LibraryOption,
    SpeechModelOption,
    SpeechOption,
)
from whenabouts.core.console import log, printable
from whenabouts.core.errors import WhenaboutsError

if TYPE_CHECKING:
    from whenabouts.library.indexing import Indexed


def index(
    paths: Annotated[list[Path] | None, typer.Argument(help="Videos, files of sound, or folders to walk.")] = None,
    features: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Import extracted features. Repeat to join several.")
    ] = None,
    library: LibraryOption = None,
    encoder: EncoderOption = None,
    seconds_per_row: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time that a row stands for; 1 for videos by default.")
    ] = None,
    speech: SpeechOption = True,
    speech_model: SpeechModelOption = None,
    subtitles: Annotated[bool, typer.Option(help="Use subtitles, if any, in place of transcribing.")] = True,
    encoding: EncodingOption = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep running, and index new files once they are complete.")
    ] = False,
    device: DeviceOption = None,
) -> None:
    """Encode videos and transcribe their speech once, so that searching them is quick."""
    if not paths and not features:
        raise WhenaboutsError("name the videos or folders to index, or give --features")
    options: dict[str, Any] = dict(  # noqa: C408
        features=features or (),
        library=library,
        encoder=encoder,
        seconds_per_row=seconds_per_row,
        speech=speech,
        speech_model=speech_model,
        subtitles=subtitles,
        encoding=encoding,
        device=device,
    )
    if watch:
        with suppress(KeyboardInterrupt):  # the usual way to end it
            whenabouts.watch(paths or (), on_indexed=lambda result: _report(result, library), **options)
        return
    result = whenabouts.index(paths or (), **options)
    if not result.entries and not result.failures:
        raise WhenaboutsError(f"there are no videos in {', '.join(map(str, paths or ()))}")
    _report(result, library)
    if not result.entries:
        raise WhenaboutsError("none of the files could be read")


def _report(result: "Indexed", library: Path | None) -> None:
    from whenabouts.library.catalogue import Library

    if "RANK" in os.environ:
        log.info("process %s encoded %s", os.environ["RANK"], amount_of_video(result.added))
    if int(os.environ.get("RANK", 0)) == 0:
        new = "" if "RANK" in os.environ else f", {len(result.added):,} new"
        print(printable(f"{amount_of_video(result.entries)} indexed{new}, in {Library(library).path}"))
        for failure in result.failures:
            print(printable(f"not indexed: {failure}"))
        sys.stdout.flush()  # a watcher's log is read while it runs
