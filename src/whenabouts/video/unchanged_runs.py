"""Noticing that the picture has not changed, so that one encoding can serve several rows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from whenabouts.video.picture import Pixels

_CELLS_ACROSS = 28
_TOLERANCE = 3
"""Of 255. Encoders feel even compression noise: on real footage, 4 already let a row drift below a cosine of 0.99."""
_LONGEST_RUN = 30


class Still(NamedTuple):
    pixels: Pixels
    rows: int


def stills(pictures: Iterable[Pixels]) -> Iterator[Still]:
    """Gather runs of square pictures that look the same.

    Every cell of a grid must hold steady, so a small thing in a corner counts. Each picture is compared with the first
    of its run, not with the one before, so a slow change counts too.
    """
    run, reference = None, np.zeros(0, np.int16)
    for pixels in pictures:
        cells = np.asarray(Image.fromarray(pixels).reduce(max(1, len(pixels) // _CELLS_ACROSS)), np.int16)
        if run and run.rows < _LONGEST_RUN and np.abs(cells - reference).max() <= _TOLERANCE:
            run = Still(run.pixels, run.rows + 1)
            continue
        if run:
            yield run
        run, reference = Still(pixels, 1), cells
    if run:
        yield run
