import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import whenabouts
from whenabouts.cli.options import DeviceOption, EncodingOption, LibraryOption, OverwriteOption, SpeechModelOption
from whenabouts.core.console import log


def transcript(
    path: Annotated[Path, Argument(help="A video, or a file of sound.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Write to a .txt, .srt, .vtt or .json file.")] = None,
    format: Annotated[Literal["txt", "srt", "vtt", "json"], Option(help="How to print it, without --out.")] = "txt",
    subtitles: Annotated[bool, Option(help="Use the file's subtitles, if any, in place of transcribing.")] = True,
    speech_model: SpeechModelOption = None,
    encoding: EncodingOption = None,
    library: LibraryOption = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = None,
) -> None:
    """Print what is said in a video, with its times."""
    from whenabouts.exports.transcripts import render_transcript

    lines = whenabouts.transcript(
        path,
        out=out,
        subtitles=subtitles,
        speech_model=speech_model,
        encoding=encoding,
        library=library,
        overwrite=overwrite,
        device=device,
    )
    if not lines:
        log.warning("nothing is said in %s", path)
    if out is None:
        sys.stdout.write(render_transcript(lines, format))
