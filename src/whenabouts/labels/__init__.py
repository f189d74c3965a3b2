"""Read, check, convert and corrupt label files."""

from typing import TYPE_CHECKING

from whenabouts.core.lazy import on_first_use

if TYPE_CHECKING:
    from whenabouts.labels.label import Label as Label
    from whenabouts.labels.noise import corrupt as corrupt
    from whenabouts.labels.reading import read as read
    from whenabouts.labels.survey import check as check
    from whenabouts.labels.writing import convert as convert
    from whenabouts.labels.writing import write as write

_HOMES = {
    "Label": "label",
    "check": "survey",
    "convert": "writing",
    "corrupt": "noise",
    "read": "reading",
    "write": "writing",
}
__getattr__ = on_first_use(__name__, _HOMES)
