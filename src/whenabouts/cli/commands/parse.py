"""`whenabouts parse`."""

from typing import Annotated

import typer

from whenabouts.console import printable


def register(app: typer.Typer) -> None:
    @app.command()
    def parse(
        sentences: Annotated[
            list[str], typer.Argument(metavar="SENTENCE...", help="English sentences, each in quotes.")
        ],
    ) -> None:
        """Show each sentence's three levels, a line each: main clause, with its adverbials, whole."""
        from whenabouts.text import parsing

        for levels in [parsing.parse(sentence) for sentence in sentences]:
            for level in levels:
                print(printable(level))
