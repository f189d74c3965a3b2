"""`whenabouts parse`."""

from typing import Annotated

import typer

import whenabouts
from whenabouts.core.console import printable


def register(app: typer.Typer) -> None:
    @app.command()
    def parse(
        sentences: Annotated[
            list[str], typer.Argument(metavar="SENTENCE...", help="English sentences, each in quotes.")
        ],
    ) -> None:
        """Show each sentence's three levels, a line each: main clause, with its adverbials, whole."""
        for levels in [whenabouts.parse(sentence) for sentence in sentences]:
            for level in levels:
                print(printable(level))
