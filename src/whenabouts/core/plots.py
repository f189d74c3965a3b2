"""One look for every plot."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cycler import cycler
from matplotlib import rc_context
from matplotlib.figure import Figure

from whenabouts.core.storage import replacing

BLUE, ORANGE, GREEN, PURPLE, GREY = "#2563eb", "#ea580c", "#059669", "#7c3aed", "#6b7280"

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, GREY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a user's sentence is a dollar sign
}


@contextmanager
def figure(path: Path, width_inches: float, height_inches: float) -> Iterator[Figure]:
    """Yield a figure, and save it to `path` when the block ends."""
    with rc_context(STYLE):
        drawing = Figure(figsize=(width_inches, height_inches), layout="constrained")
        yield drawing
        with replacing(path) as scratch:
            drawing.savefig(scratch, dpi=130)
