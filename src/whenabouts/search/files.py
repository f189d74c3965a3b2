"""Giving files their entries in the library: videos by their pictures, and files of sound without any."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from whenabouts import encoders
from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath, listed
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.indexing import Indexed, index_videos
from whenabouts.library.recipe import Recipe
from whenabouts.library.sound_entries import sound_entry
from whenabouts.video.files import UnreadableVideo, video_files

if TYPE_CHECKING:
    from whenabouts.search.searcher import Searcher


def index_files(
    files: Sequence[Path],
    library: Library,
    encoder: StrPath | None,
    seconds_per_row: float | None,
    on_progress: Callable[[float], None] | None = None,
) -> Indexed:
    """As `index_videos`, which `train` and the like use since they need pictures."""
    from whenabouts.video.listening import is_sound_only

    def has_pictures(file: Path) -> bool:
        return any(entry.recipe.width and entry.state() == "current" for entry in library.entries_from(file))

    sounds = dict.fromkeys(file for file in files if not has_pictures(file) and is_sound_only(file))
    result = index_videos(
        [file for file in files if file not in sounds], library, encoder, seconds_per_row, on_progress
    )
    for file in sounds:
        try:
            entry, is_new = sound_entry(library, file)
        except UnreadableVideo as failure:
            log.warning("skipped %s", failure)
            result.failures.append(failure)
        else:
            result.entries.append(entry)
            result.added += [entry] * is_new
    order = {file: place for place, file in enumerate(files)}
    result.entries.sort(key=lambda entry: order[entry.origin])
    return result


def encoded(given: Sequence[StrPath | Iterable[StrPath]], searcher: "Searcher", encoder: StrPath | None) -> list[Entry]:
    """The entries of the videos at some paths, encoded as the model's own were, or else as they were indexed."""
    paths = [path for each in given for path in listed(each)]
    step, files = None, video_files(paths, with_sound=True)
    if searcher.model is not None:
        encoder, step = searcher.model.encoder_for_videos(encoder), searcher.model.recipe.seconds_per_row
    elif recipe := _recipe_in_use(searcher.library, files, encoder):
        encoder, step = recipe.encoder, recipe.seconds_per_row
    indexed = index_files(files, searcher.library, encoder, step)
    if not indexed.entries:
        raise indexed.failures[0] if indexed.failures else WhenaboutsError(f"no videos in {', '.join(map(str, paths))}")
    return indexed.entries


def _recipe_in_use(library: Library, files: Sequence[Path], encoder: StrPath | None) -> Recipe | None:
    """That under which most of the files are indexed; in a tie, the one that a search of the whole library takes."""
    name = None if encoder is None else encoders.canonical_name(encoder)
    uses = Counter(entry.recipe for file in files for entry in library.entries_from(file))
    recipes = [recipe for recipe in library.recipes() if uses[recipe] and name in (None, recipe.encoder)]
    return max(recipes, key=uses.__getitem__, default=None)


def encode_changed(library: Library) -> list[Entry]:
    changed = defaultdict(list)
    for entry in library.entries():
        if entry.state() == "changed":
            changed[entry.recipe].append(entry.origin)
    indexed = (index_files(files, library, each.encoder, each.seconds_per_row) for each, files in changed.items())
    return [entry for each in indexed for entry in each.entries]
