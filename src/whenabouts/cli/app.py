"""The `whenabouts` command: gathers the verbs, and turns errors into a line and an exit status."""

import io
import logging
import os
import sys
import traceback
from typing import Annotated

import typer

from whenabouts.cli.commands import (
    audit,
    demo,
    detect,
    evaluate,
    find,
    index,
    labels,
    library,
    predict,
    serve,
    study,
    train,
    transcript,
)
from whenabouts.cli.options import as_option
from whenabouts.core.console import log, printable
from whenabouts.core.device_choice import device_failure
from whenabouts.core.errors import WhenaboutsError, spelling
from whenabouts.core.version import __version__

app = typer.Typer(
    help="Find when a sentence happens in a video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in find.find, index.index, train.train, train.settings, predict.predict, evaluate.evaluate, audit.audit:
    app.command()(command)
for command in detect.detect, detect.suggest, transcript.transcript, train.parse, study.study, serve.serve, demo.demo:
    app.command()(command)
app.add_typer(library.group, name="library")
app.add_typer(labels.group, name="labels")


def _print_version(asked: bool) -> None:
    if asked:
        print("whenabouts", __version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, since a progress bar swaps it to keep lines above itself.
        print(printable(record.getMessage()), file=sys.stderr)


def _let_waiting_threads_sleep() -> None:
    """OpenMP's threads spin while they wait for each other, which on a busy machine takes most of the processor time.

    The libraries read these as they load. A Python caller's process is its own to set up, so only commands do this.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # GNU's: enough to bridge the gap between two operations
        os.environ.setdefault("KMP_BLOCKTIME", "0")  # Intel's and LLVM's
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # NumPy's: 2 ** 16 cycles


def main(arguments: list[str] | None = None) -> None:
    _let_waiting_threads_sleep()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a pipe or a file in its own code page, which JSON, WebVTT and our readers refuse.
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    usual_spelling = spelling.set(as_option)
    try:
        app(arguments, prog_name="whenabouts")
    except WhenaboutsError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:  # left to Python it would exit with 1, which means "no match"
        if failure := device_failure(error):
            _fail(failure)
        traceback.print_exception(error)
        _fail("this is a fault in whenabouts; please report it with the lines above")
    finally:
        spelling.reset(usual_spelling)


def _fail(message: str) -> None:
    print("error:", printable(message), file=sys.stderr)
    sys.exit(2)
