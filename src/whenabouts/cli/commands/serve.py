from pathlib import Path
from typing import Annotated

from typer import Option

import whenabouts
from whenabouts.cli.options import DeviceOption, LibraryOption, ModelOption


def serve(
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8765,
    project: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep labels, models and audits here.  [default: the platform's data folder]"),
    ] = None,
    footage: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Let the page add footage from here, as from your home. Repeat for more."),
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The encoder of new footage.  [default: the model's or the library's]")
    ] = None,
    audit: Annotated[Path | None, Option(metavar="DIR", help="An audit's folder, to review.")] = None,
    model: ModelOption = None,
    library: LibraryOption = None,
    watch: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Index its videos, and new ones as they come. Repeat for more."),
    ] = None,
    kept: Annotated[
        Path | None,
        Option(metavar="FILE", help="A database of kept labels: copied into --project, or else used as it is."),
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(metavar="SECRET", help="Asked of every visitor.  [default: WHENABOUTS_TOKEN, else a new one]"),
    ] = None,
    device: DeviceOption = None,
) -> None:
    """Open a local page to search footage, label it, train a detector and review labels."""
    whenabouts.serve(
        port=port,
        project=project,
        footage=footage or (),
        encoder=encoder,
        audit=audit,
        model=model,
        library=library,
        watch=watch or (),
        kept=kept,
        host=host,
        token=token,
        device=device,
    )
