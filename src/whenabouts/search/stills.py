"""A picture as the query: moments whose frames look like it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from whenabouts import encoders
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Floats
from whenabouts.core.storage import StrPath
from whenabouts.library.recipe import Recipe

PICTURE_SUFFIXES = frozenset({".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
_LONGEST_SIDE = 1024  # more than any encoder sees
# Cosines of SigLIP 2 frames: mostly 0.6 to 0.8 between different scenes, and 0.9 or more within one.
_EVEN_ODDS, _SLOPE, _WITHIN_A_MOMENT = 0.85, 25.0, 0.06


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray[np.uint8]
    """RGB, `(height, width, 3)`."""
    name: str = "picture"

    @staticmethod
    def read(file: StrPath | BinaryIO) -> Picture:
        from PIL import Image, ImageOps

        name = "the picture" if hasattr(file, "read") else str(file)
        try:
            with Image.open(file, formats=_FORMATS) as image:
                upright = ImageOps.exif_transpose(image)
                if upright.mode.startswith("I"):  # 16-bit grey, which a plain conversion would turn white
                    upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
                layer = upright.convert("RGBA")
        except FileNotFoundError as error:
            raise WhenaboutsError(f"{name}: no such file") from error
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise WhenaboutsError(f"cannot read {name} ({error}); save it as JPEG or PNG") from error
        layer.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        on_white = Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer)
        return Picture(np.array(on_white.convert("RGB")), Path(name).name)

    def row(self, recipe: Recipe) -> NDArray[np.float32]:
        if recipe.encoder is None:
            raise WhenaboutsError("these features name no encoder that could read a picture; search with a sentence")
        return encoders.frame_encoder(recipe.encoder).encode(self.pixels[None])[0]

    def __str__(self) -> str:
        return self.name


def likeness_score(cosines: Floats) -> Floats:
    return 1 / (1 + np.exp(_SLOPE * (_EVEN_ODDS - cosines)))


def alike_runs(cosines: Floats, top: int) -> list[tuple[int, int]]:
    """Up to `top` runs of rows, `(first, past the last)`, each about a peak and nearly as alike as it; best first."""
    remaining = cosines.astype(np.float32)
    runs: list[tuple[int, int]] = []
    while len(runs) < top and np.isfinite(remaining[peak := int(remaining.argmax())]):
        walls = np.concatenate([[-1], np.flatnonzero(remaining < remaining[peak] - _WITHIN_A_MOMENT), [len(cosines)]])
        after = np.searchsorted(walls, peak)
        first, last = int(walls[after - 1]) + 1, int(walls[after])
        remaining[first:last] = -np.inf
        if not any(first == end or last == start for start, end in runs):  # else it is the flank of a better run
            runs.append((first, last))
    return runs
