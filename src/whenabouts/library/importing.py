"""Copying rows that were extracted elsewhere into the library."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from whenabouts.core.console import progress
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath, replacing
from whenabouts.encoders import canonical_name
from whenabouts.library.catalogue import ROW_TYPE, Entry, Library, new_id
from whenabouts.library.digests import digest
from whenabouts.library.feature_files import FeatureFiles, open_features
from whenabouts.library.locks import claim, editing
from whenabouts.library.recipe import Recipe, WrongWidth

_ROWS_AT_ONCE = 4096


def import_features(
    library: Library, paths: Sequence[StrPath], encoder: str | None, seconds_per_row: float | None
) -> tuple[list[Entry], list[Entry]]:
    """Make the library hold what these files do now, all or nothing. Return their entries, and those that are new."""
    files = open_features(paths, encoder)
    recipe = _recipe(files, seconds_per_row)
    try:
        recipe.check_width()
    except WrongWidth:
        raise
    except WhenaboutsError:
        pass  # The encoder is not at hand, so the first search will check.
    origin = Path(paths[0]).resolve()
    with claim(library, digest(origin), wait=True):
        with editing(library):
            library.update()  # Refuses a damaged library early, and waits out a prune that missed the claim.
        with progress(f"Importing {origin.name}", len(files.videos)) as advance:
            copied = [_copy(library, files, video, origin, recipe, advance) for video in files.videos]
        with editing(library):
            before = library.entries(recipe)
            gone = {source for source in {entry.origin for entry in before} if not source.exists()}
            ids = {(e.key, e.content): e.id for e in before if e.origin == origin or e.origin in gone}
            entries = [replace(entry, id=ids.get((entry.key, entry.content), entry.id)) for entry in copied]
            # A rate or an encoder given anew is a correction. Another width is the file joined with others.
            library.update(entries, remove=[e for e in library.entries_from(origin) if e.recipe.width == recipe.width])
    return entries, [entry for entry in entries if (entry.key, entry.content) not in ids]


def _recipe(files: FeatureFiles, seconds_per_row: float | None) -> Recipe:
    own = files.recipe.seconds_per_row
    if not (own or seconds_per_row):
        raise WhenaboutsError(
            f"{files} does not say how many seconds a row stands for; give {setting('seconds_per_row')}"
        )
    if own and seconds_per_row and own != seconds_per_row:
        raise WhenaboutsError(
            f"{files} has {own:g} seconds per row, not {seconds_per_row:g}; drop {setting('seconds_per_row')}"
        )
    encoder = files.recipe.encoder and canonical_name(files.recipe.encoder)
    return Recipe(files.recipe.width, encoder, float(own or seconds_per_row or 0))


def _copy(
    library: Library, files: FeatureFiles, video: str, origin: Path, recipe: Recipe, advance: Callable[[float], None]
) -> Entry:
    rows = files.row_count(video)

    def blocks() -> Iterator[bytes]:
        for first in range(0, rows, _ROWS_AT_ONCE):
            block = files.rows(video, first, first + _ROWS_AT_ONCE)
            if np.abs(block).max() > np.finfo(ROW_TYPE).max:
                raise WhenaboutsError(f"{files}: {video!r} has values too large for float16; scale the features down")
            yield block.astype(ROW_TYPE).tobytes()

    checksum = hashlib.sha256()
    for block in blocks():
        checksum.update(block)
    content = digest(checksum.hexdigest(), recipe.width)
    entry = Entry(new_id(), origin, video, "", content, recipe, rows, rows * (recipe.seconds_per_row or 0))
    if not library.is_intact(entry):
        with replacing(library.vectors_file(content)) as scratch, scratch.open("wb") as file:
            file.writelines(blocks())
    advance(1)
    return entry
