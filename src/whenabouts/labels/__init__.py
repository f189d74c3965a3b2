"""Read, check, convert and corrupt label files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whenabouts.labels.checking import check as check
    from whenabouts.labels.label import Label as Label
    from whenabouts.labels.noise import corrupt as corrupt
    from whenabouts.labels.reading import read as read
    from whenabouts.labels.writing import convert as convert
    from whenabouts.labels.writing import write as write

_HOMES = {
    "Label": "label",
    "check": "checking",
    "convert": "writing",
    "corrupt": "noise",
    "read": "reading",
    "write": "writing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
