"""The `whenabouts` command: gathers the verbs, and turns errors into a line and an exit status."""

import io
import logging
import pkgutil
import sys
from importlib import import_module

import typer

from whenabouts.cli import commands
from whenabouts.console import log, printable
from whenabouts.errors import WhenaboutsError

app = typer.Typer(
    help="Find when a sentence happens in a video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{module.name}").register(app)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, since a progress bar swaps it to keep lines above itself.
        print(printable(record.getMessage()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="whenabouts")
    except WhenaboutsError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print("error:", printable(message), file=sys.stderr)
    sys.exit(2)
