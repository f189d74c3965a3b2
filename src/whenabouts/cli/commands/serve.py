from pathlib import Path
from typing import Annotated

from typer import Option

import whenabouts
from whenabouts.cli.options import DeviceOption, LibraryOption, ModelOption


def serve(
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8765,
    audit: Annotated[Path | None, Option(metavar="DIR", help="An audit's folder, to review.")] = None,
    model: ModelOption = None,
    library: LibraryOption = None,
    watch: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Index its videos, and new ones as they come. Repeat for more."),
    ] = None,
    kept: Annotated[
        Path | None,
        Option(metavar="FILE", help="The database of kept labels.  [default: in the platform's data folder]"),
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(metavar="SECRET", help="Asked of every visitor.  [default: WHENABOUTS_TOKEN, else a new one]"),
    ] = None,
    device: DeviceOption = None,
) -> None:
    """Open a local page to search footage and review labels."""
    whenabouts.serve(
        port=port,
        audit=audit,
        model=model,
        library=library,
        watch=watch or (),
        kept=kept,
        host=host,
        token=token,
        device=device,
    )
