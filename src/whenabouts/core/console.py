"""Messages and progress, which go to standard error so that standard output holds results only."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("whenabouts")

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOGGED_UPDATES = 15

progress_listener: ContextVar[Callable[[str, float], Callable[[float], None]] | None] = ContextVar(
    "progress_listener", default=None
)
"""Stands in for the bar, as in a job: it is given the description and the total, and returns what advances."""


def printable(text: str) -> str:
    """Users' text as one line that cannot steer a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def is_utf8(text: str) -> bool:
    """A file's name or an argument may not be."""
    return text.encode(errors="replace").decode() == text


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar; off a terminal, long work logs a line now and then instead."""
    if listener := progress_listener.get():
        yield listener(description, total)
        return
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        yield _logged_progress(description, total)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(description), total=total)
        yield lambda amount: bar.advance(task, amount)


def _logged_progress(description: str, total: float) -> Callable[[float], None]:
    started = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if 0 < done < total and now - logged >= _SECONDS_BETWEEN_LOGGED_UPDATES:
            logged = now
            log.info(
                "%s: %.0f%%, about %.0f s left", description, 100 * done / total, (now - started) * (total / done - 1)
            )

    return advance
