import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import whenabouts
from whenabouts.cli.options import (
    DeviceOption,
    EncoderOption,
    EncodingOption,
    LibraryOption,
    ModelOption,
    MomentsFormatOption,
    OverwriteOption,
    SinceOption,
    SpeechOption,
    UntilOption,
)


def find(
    sentence: Annotated[str, Argument(help="What happens or is said, or a picture file to look for.")],
    paths: Annotated[list[Path] | None, Argument(help="Videos or folders; by default, all that is indexed.")] = None,
    model: ModelOption = None,
    top: Annotated[int, Option(metavar="K", help="List at most this many moments.")] = 10,
    min_score: Annotated[
        float | None,
        Option(metavar="X", help="From 0, which always lists, to 1.  [default: 0.5, or less if none is sure]"),
    ] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    format: MomentsFormatOption = "table",
    clips: Annotated[Path | None, Option(metavar="DIR", help="Save each moment as a clip here.")] = None,
    padding: Annotated[float, Option(metavar="SECONDS", help="Add this before and after each clip.")] = 0.0,
    timeline: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the moments over time, with thumbnails.")
    ] = None,
    explain: Annotated[Path | None, Option(metavar="FILE.png", help="Draw why the best moment was chosen.")] = None,
    subtitles: Annotated[bool, Option(help="Search the subtitles beside the videos and inside them too.")] = True,
    speech: SpeechOption = True,
    encoding: EncodingOption = None,
    library: LibraryOption = None,
    encoder: EncoderOption = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = None,
) -> None:
    """Find when a sentence happens. The exit status is 1 where there is no confident match."""
    from whenabouts.exports.tables import render

    moments = whenabouts.find(
        sentence,
        *paths or (),
        model=model,
        top=top,
        min_score=min_score,
        since=since,
        until=until,
        clips=clips,
        padding=padding,
        timeline=timeline,
        explain=explain,
        subtitles=subtitles,
        speech=speech,
        encoding=encoding,
        library=library,
        encoder=encoder,
        overwrite=overwrite,
        device=device,
    )
    sys.stdout.write(render(moments, format, sentence))
    raise typer.Exit(0 if moments else 1)
