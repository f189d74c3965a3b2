from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from whenabouts.cli.options import LibraryOption


def register(app: typer.Typer) -> None:
    @app.command()
    def serve(
        port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8765,
        audit: Annotated[Path | None, Option(metavar="DIR", help="An audit's folder, to review.")] = None,
        model: Annotated[Path | None, Option("--model", metavar="MODEL", help="A model from `train`.")] = None,
        library: LibraryOption = None,
        kept: Annotated[
            Path | None,
            Option(metavar="FILE", help="The database of kept labels.  [default: in the platform's data folder]"),
        ] = None,
        host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")] = "127.0.0.1",
        token: Annotated[
            str | None,
            Option(metavar="SECRET", help="Asked of every visitor.  [default: WHENABOUTS_TOKEN, else a new one]"),
        ] = None,
    ) -> None:
        """Open a local page to search footage and review labels."""
        from whenabouts.web import server

        server.serve(port=port, audit=audit, model=model, library=library, kept=kept, host=host, token=token)
