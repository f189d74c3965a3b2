"""Taking things out of the library. The videos themselves are never touched."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.locks import DIGEST_GLOB, claim, editing, is_in_use, job_files, jobs


@dataclass(frozen=True)
class Pruned:
    removed: list[Entry]
    out_of_reach: list[Entry]
    """Kept, since their whole folder is missing or empty, as when a drive is unplugged."""
    freed_bytes: int


def prune(library: Library, forget: Sequence[Path] = (), *, unreachable: bool = False, dry_run: bool = False) -> Pruned:
    """Drop the entries of deleted videos, or else of all under the paths in `forget`, and the rows that none uses.

    `unreachable` also drops those whose whole folder is missing.
    """
    removed = _entries_under(library, forget)
    out_of_reach: list[Entry] = []
    if not forget:
        for entry in library.entries():
            if entry.state() == "missing":
                (removed if unreachable or _was_deleted(entry.origin) else out_of_reach).append(entry)
    if dry_run or not library.exists():
        return Pruned(removed, out_of_reach, 0)
    with editing(library):
        library.update(remove=removed)
        freed = _sweep(library)
    if library.sketches_folder.exists():
        from whenabouts.library.sketches import drop_outdated

        freed += drop_outdated(library)
    return Pruned(removed, out_of_reach, freed)


def _entries_under(library: Library, paths: Sequence[Path]) -> list[Entry]:
    found: dict[str, Entry] = {}
    for path in paths:
        if not (entries := library.entries_under(path)):
            raise WhenaboutsError(f"the library {library.path} holds nothing from {path}")
        found |= {entry.id: entry for entry in entries}
    return list(found.values())


def _was_deleted(video: Path) -> bool:
    """Whether its folder is still there. An empty one may be a mount point without its drive."""
    try:
        names = {file.name for file in video.parent.iterdir()}
    except OSError:
        return False
    return bool(names) and video.name not in names


def _sweep(library: Library) -> int:
    """Delete rows and words that no entry uses and the leavings of interrupted runs. Return their size."""
    if is_in_use(library):
        return 0  # A running import has written rows that it has yet to list.
    used = {entry.content for entry in library.entries()}
    files = [
        *library.vectors_folder.glob(f"*{DIGEST_GLOB}.f16"),
        *library.words_folder.glob(f"{DIGEST_GLOB}.*"),
        *library.path.glob(f"subtitles/{DIGEST_GLOB}.npy"),  # where the first release kept subtitles' vectors
    ]
    freed = _delete([file for file in files if file.name.partition(".")[0] not in used])
    for job in jobs(library):
        with claim(library, job, wait=False) as is_abandoned:
            freed += _delete(job_files(library, job)) if is_abandoned else 0
    return freed


def _delete(files: list[Path]) -> int:
    size = sum(file.stat().st_size for file in files)
    for file in files:
        file.unlink()
    return size
