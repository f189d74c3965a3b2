"""What can be wrong with a row of a label file, and how that is told."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.label import Label

_NAMED_IN_MESSAGES = 20
_SHOWN_CHARACTERS = 60


class Outcome(StrEnum):
    CLIPPED = "clipped"
    DOUBTFUL = "doubtful"
    LEFT_OUT = "left out"
    ERROR = "error"


class Problem(NamedTuple):
    place: str
    outcome: Outcome
    cause: str


Row = Label | Problem


class RowError(Exception):
    """A row that cannot be understood. The reader notes it and goes on, so that one pass finds them all."""


def attempt(build: Callable[..., Label], place: str, *arguments: Any) -> Row:
    try:
        return build(place, *arguments)
    except RowError as error:
        return Problem(place, Outcome.ERROR, str(error))


def shown(value: object) -> str:
    """A user's value, quoted and cut short for a message."""
    text = repr(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def report(origin: str, problems: Sequence[Problem]) -> None:
    """Refuse a file with errors; otherwise say what was left out and clipped."""
    clipped, doubtful, left_out, errors = (
        [problem for problem in problems if problem.outcome is outcome] for outcome in Outcome
    )
    if errors:
        more = f" (and {len(errors) - 1:,} more; `whenabouts labels check` lists them)" if len(errors) > 1 else ""
        raise WhenaboutsError(f"{origin}, {errors[0].place}: {errors[0].cause}{more}")
    for listed in doubtful, left_out:
        for problem in listed[:_NAMED_IN_MESSAGES]:
            log.warning("%s, %s: %s: %s", origin, *problem)
        if len(listed) > _NAMED_IN_MESSAGES:
            total = f"{len(listed):,} {listed[0].outcome}"
            log.warning("%s: %s in all; `whenabouts labels check` lists them", origin, total)
    if clipped:
        log.info("%s: clipped %s to the video", origin, counted(len(clipped), "span"))
