"""Feature files as one source of rows, read lazily."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Floats
from whenabouts.core.storage import StrPath, listed
from whenabouts.encoders import canonical_name
from whenabouts.library.feature_layouts import Layout, open_layout
from whenabouts.library.recipe import Recipe
from whenabouts.video.names import match_names


class FeatureFiles:
    """One or more feature files, joined along the width."""

    def __init__(self, layouts: Sequence[Layout], encoder: str | None = None) -> None:
        self._layouts = layouts
        self._widths = [layout.shape(layout.keys[0])[1] for layout in layouts]
        self._keys: dict[str, list[str]] = {}
        self._row_counts: dict[str, int] = {}
        steps = {layout.seconds_per_row for layout in layouts} - {None}
        if len(steps) > 1:
            raise WhenaboutsError(f"{self} differ in seconds_per_row, so they cannot be joined")
        own = layouts[0].encoder if len(layouts) == 1 else None  # joined rows are in no encoder's space
        encoder = canonical_name(encoder) if encoder else None
        if encoder and own and encoder != own:
            raise WhenaboutsError(f"{self} was made by {own}, not by {encoder}; drop {setting('encoder')}")
        self.recipe = Recipe(sum(self._widths), own or encoder, next(iter(steps), None))
        self.videos = list(self.look_up(layouts[0].keys))

    def __str__(self) -> str:
        return " and ".join(str(layout.path) for layout in self._layouts)

    def look_up(self, names: Iterable[str]) -> dict[str, str]:
        """Those of `names` that every file holds, each with its key in the first file."""
        names = list(names)
        matches = [match_names(names, layout.keys, str(layout.path)) for layout in self._layouts]
        held = {name: [keys[name] for keys in matches] for name in names if all(name in keys for keys in matches)}
        self._keys |= held
        return {name: keys[0] for name, keys in held.items()}

    def row_count(self, video: str) -> int:
        if video not in self._row_counts:
            self._row_counts[video] = self._measure(video)
        return self._row_counts[video]

    def duration(self, video: str) -> float | None:
        """The time that a video's rows cover, where the files say how long a row is."""
        rows, step = self.row_count(video), self.recipe.seconds_per_row
        return rows * step if step else None

    def rows(self, video: str, first: int = 0, last: int | None = None) -> Floats:
        first, last, _ = slice(first, last).indices(self.row_count(video))
        parts = [layout.rows(key, first, last) for layout, key in zip(self._layouts, self._keys[video], strict=True)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _measure(self, video: str) -> int:
        if video not in self._keys and not self.look_up([video]):
            raise WhenaboutsError(f"there are no features of {video!r} in {self}")
        counts = []
        for layout, key, usual in zip(self._layouts, self._keys[video], self._widths, strict=True):
            count, width = layout.shape(key)
            if width != usual:
                raise layout.refusal(key, f"is {width} wide, but that of {layout.keys[0]!r} is {usual}: mixed widths")
            counts.append(count)
        if max(counts) - min(counts) > 1:
            raise WhenaboutsError(f"{self} have {counts} rows for {video!r}; files to join may differ by one row only")
        return min(counts)


def open_features(paths: StrPath | Sequence[StrPath], encoder: str | None = None) -> FeatureFiles:
    """Open HDF5 files or folders of NumPy files. `encoder` names the model that made them, where they do not."""
    return FeatureFiles([open_layout(Path(path)) for path in listed(paths)], encoder)
