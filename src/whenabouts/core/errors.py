"""The one error that users are meant to see."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextvars import ContextVar
from difflib import get_close_matches


class WhenaboutsError(Exception):
    """A problem that the user can cure. The message is a line or two naming the file, the row and the cure."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return ` (did you mean 'x'?)` for the choice nearest to `word`, or nothing where none is near."""
    near = get_close_matches(word, list(choices), n=1)
    return f" (did you mean {near[0]!r}?)" if near else ""


def chosen_from(names: Sequence[str], known: Collection[str], what: str) -> list[str]:
    """`names`, each of which must be known; all the known ones if there are none."""
    for name in names:
        if name not in known:
            raise WhenaboutsError(f"there is no {what} {name!r}{did_you_mean(name, known)}; use {', '.join(known)}")
    return list(names or known)


def _as_keyword(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


spelling: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=_as_keyword)
"""How the interface in use writes a setting. The command line puts its own way here."""


def setting(name: str, value: object = None) -> str:
    """For a message: a verb's keyword, with the value to give it if any, as the user would type it."""
    return spelling.get()(name, value)
