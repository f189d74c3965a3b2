"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class WhenaboutsError(Exception):
    """A problem that the user can cure. The message is a line or two naming the file, the row and the cure."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return ` (did you mean 'x'?)` for the choice nearest to `word`, or nothing where none is near."""
    near = get_close_matches(word, list(choices), n=1)
    return f" (did you mean {near[0]!r}?)" if near else ""
