"""The library: a folder of encoded videos. SQLite lists them; their rows lie in files that are written once."""

from __future__ import annotations

import os
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import platformdirs
from numpy.typing import NDArray

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath, check_format_version, open_database
from whenabouts.library.digests import video_digest
from whenabouts.library.locks import is_in_use
from whenabouts.library.recipe import Recipe
from whenabouts.video.files import file_stamp

FORMAT_VERSION = 1
ROW_TYPE = np.dtype("<f2")
# Paths are bytes, since a file's name need not be valid UTF-8. An encoder of '' stands for none.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    id TEXT PRIMARY KEY, origin BLOB NOT NULL, key TEXT NOT NULL, stamp TEXT NOT NULL, content TEXT NOT NULL,
    width INTEGER NOT NULL, encoder TEXT NOT NULL, seconds_per_row REAL NOT NULL,
    rows INTEGER NOT NULL, duration REAL NOT NULL, partial INTEGER NOT NULL,
    UNIQUE (origin, key, encoder, seconds_per_row, width)
);
CREATE INDEX IF NOT EXISTS by_content ON entries (content);
CREATE TABLE IF NOT EXISTS revision AS SELECT '' AS token;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class Entry:
    """A video whose rows the library holds."""

    id: str
    """Survives a move. The rows under an id never change: a changed file gets a new id."""
    origin: Path
    """The video, or the feature file that the rows were imported from."""
    key: str
    """The video's id in that feature file; empty for a video."""
    stamp: str
    """What the source looked like on the disk, by which a change is noticed."""
    content: str
    """A digest of the source and the recipe, which names the file of rows. Copies share it."""
    recipe: Recipe
    """How the rows were made."""
    rows: int
    """How many there are."""
    duration: float
    """In seconds."""
    partial: bool = False
    """The file is cut off, and the rows cover its good part."""
    listed_in: Library | None = field(default=None, compare=False, repr=False)
    """The library that it was read from."""

    @property
    def path(self) -> Path | None:
        """The video file; None for imported features."""
        return None if self.key else self.origin

    @property
    def name(self) -> str:
        return self.key or str(self.origin)

    def state(self) -> Literal["current", "changed", "missing"]:
        """How the video file compares with what was encoded. Imported features stand alone, so are always current."""
        try:
            if self.key or (stamp := file_stamp(self.origin)) == self.stamp:
                return "current"
        except OSError:
            return "missing"
        return "current" if _has_same_bytes(self, stamp) else "changed"


@lru_cache(maxsize=2**16)
def _has_same_bytes(entry: Entry, stamp: str) -> bool:
    """A new mode, tag or name changes the stamp just as a disguised replacement does, so the bytes decide, once."""
    if stamp.partition(" ")[0] != entry.stamp.partition(" ")[0]:  # the sizes
        return False
    try:
        found = video_digest(entry.origin, entry.recipe.encoder, entry.recipe.seconds_per_row)
        is_same = entry.content.startswith(found) and file_stamp(entry.origin) == stamp
    except OSError:
        return False
    if is_same and entry.listed_in:
        entry.listed_in.restamp(entry, stamp)
    return is_same


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def _columns(entry: Entry) -> tuple[object, ...]:
    source = entry.id, os.fsencode(entry.origin), entry.key, entry.stamp, entry.content
    return *source, *_recipe_columns(entry.recipe), entry.rows, entry.duration, entry.partial


def _recipe_columns(recipe: Recipe) -> tuple[object, ...]:
    return recipe.width, recipe.encoder or "", recipe.seconds_per_row


def _from_columns(library: Library, *columns: Any) -> Entry:
    id, origin, key, stamp, content, width, encoder, seconds_per_row, rows, duration, partial = columns
    recipe = Recipe(width, encoder or None, seconds_per_row)
    return Entry(id, Path(os.fsdecode(origin)), key, stamp, content, recipe, rows, duration, bool(partial), library)


class Library:
    """The encoded videos. Safe to share between threads and processes. Nothing is created until something is added.

    Args:
        path: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
    """

    def __init__(self, path: StrPath | Library | None = None) -> None:
        if isinstance(path, Library):
            path = path.path
        chosen = path or os.environ.get("WHENABOUTS_LIBRARY") or platformdirs.user_cache_path("whenabouts") / "library"
        self.path: Path = Path(chosen).expanduser().absolute()
        self._list = self.path / "library.sqlite"
        self.vectors_folder = self.path / "vectors"
        self.sketches_folder = self.path / "sketches"
        self.words_folder = self.path / "words"
        self.work_folder = self.path / "work"

    def exists(self) -> bool:
        return self._list.exists()

    def revision(self) -> str:
        """A token that differs after any change to the entries."""
        return "".join(token for (token,) in self._select("SELECT token FROM revision"))

    def entries(self, recipe: Recipe | None = None) -> list[Entry]:
        """List the videos.

        Args:
            recipe: List only those that were encoded in this way.

        Returns:
            Their entries, in order of name.
        """
        if recipe is None:
            return self._entries("1")
        return self._entries("width = ? AND encoder = ? AND seconds_per_row = ?", *_recipe_columns(recipe))

    def entry(self, id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", id)), None)

    def entries_from(self, origin: Path) -> list[Entry]:
        return self._entries("origin = ?", os.fsencode(origin))

    def entries_under(self, path: StrPath) -> list[Entry]:
        """Those from one file, or from anywhere under a folder, whether or not it is still there."""
        top = Path(path).resolve()
        return [entry for entry in self.entries() if entry.origin.is_relative_to(top)]

    def entries_with(self, content: str) -> list[Entry]:
        return self._entries("content = ?", content)

    def recipes(self) -> list[Recipe]:
        """The recipes of pictures in use, that with the most video first, and then the finest."""
        found = self._select(
            "SELECT width, encoder, seconds_per_row FROM entries WHERE width GROUP BY 1, 2, 3 "
            "ORDER BY round(sum(duration)) DESC, seconds_per_row, encoder"
        )
        return [Recipe(width, encoder or None, seconds) for width, encoder, seconds in found]

    def vectors_file(self, content: str) -> Path:
        """Bare little-endian float16, row after row."""
        return self.vectors_folder / f"{content}.f16"

    def is_intact(self, entry: Entry) -> bool:
        file = self.vectors_file(entry.content)
        return file.exists() and file.stat().st_size == entry.rows * entry.recipe.width * ROW_TYPE.itemsize

    def condition(self, entry: Entry) -> str:
        """`current`, `partial`, `changed`, `missing`, or `damaged` where its rows are lost."""
        state = entry.state() if self.is_intact(entry) else "damaged"
        return "partial" if entry.partial and state == "current" else state

    def size(self) -> int:
        """In bytes."""
        size = 0
        for file in self.path.rglob("*") if self.exists() else ():
            with suppress(FileNotFoundError):  # Files come and go while another command is indexing.
                size += file.stat().st_size
        return size

    def vectors(self, entry: Entry, first: int = 0, last: int | None = None) -> NDArray[np.float16]:
        """An entry's `(rows, width)`, or a slice of them. Reading a window is several times as quick as mapping it."""
        if not self.is_intact(entry):
            raise WhenaboutsError(f"the library {self.path} is damaged: index {entry.origin} again to restore its rows")
        first, last, _ = slice(first, last).indices(entry.rows)
        rows = np.empty((max(last - first, 0), entry.recipe.width), ROW_TYPE)
        with self.vectors_file(entry.content).open("rb") as file:
            file.seek(first * rows.itemsize * entry.recipe.width)
            file.readinto(rows.data)
        return rows

    def features(self, recipe: Recipe) -> LibraryFeatures:
        """All entries of one recipe, by id."""
        return LibraryFeatures(self, recipe, {entry.id: entry for entry in self.entries(recipe)})

    def is_indexing(self) -> bool:
        """Whether any process is adding to this library now."""
        return is_in_use(self)

    def update(self, add: Iterable[Entry] = (), remove: Iterable[Entry] = ()) -> None:
        """Change the list in one step. An entry replaces any with its id, or with its source and recipe."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self.connection() as (database, is_blank):
            if is_blank:
                database.executescript(_SCHEMA)
            with database:
                database.executemany("DELETE FROM entries WHERE id = ?", [(entry.id,) for entry in remove])
                database.executemany(
                    "REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_columns, add)
                )
                database.execute("UPDATE revision SET token = ?", [new_id()])

    def restamp(self, entry: Entry, stamp: str) -> None:
        """Spare later processes the reading of a file that is as it was. No search changes, so the revision stays."""
        if self.exists():
            with suppress(WhenaboutsError), self.connection() as (database, _), database:  # it may be read-only
                database.execute(
                    "UPDATE entries SET stamp = ? WHERE id = ? AND stamp = ?", (stamp, entry.id, entry.stamp)
                )

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        found = self._select(f"SELECT * FROM entries WHERE {condition} ORDER BY origin, key", *values)
        return [_from_columns(self, *columns) for columns in found]

    def _select(self, statement: str, *values: object) -> list[sqlite3.Row]:
        if not self.exists():
            return []
        with self.connection() as (database, is_blank):
            return [] if is_blank else database.execute(statement, values).fetchall()

    @contextmanager
    def connection(self) -> Iterator[tuple[sqlite3.Connection, bool]]:
        """The database, and whether it is still blank. For the modules that keep a table in it."""
        # SQLite's default journal is kept, since its write-ahead log does not work between machines.
        try:
            with open_database(self._list) as database:
                version, tables = database.execute(
                    "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
                ).fetchone()
                if tables:
                    check_format_version(version, FORMAT_VERSION, f"the library {self.path}")
                yield database, not tables
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                cure = f"delete {self._list.name} there and index again"
                raise WhenaboutsError(f"the library {self.path} is damaged ({error}); {cure}") from error
            raise WhenaboutsError(f"cannot use the library {self.path}: {error}") from error


@dataclass(frozen=True)
class LibraryFeatures:
    """Entries of one recipe as a `FeatureSource`."""

    library: Library
    recipe: Recipe
    entries: Mapping[str, Entry]

    def row_count(self, video: str) -> int:
        return self.entries[video].rows

    def duration(self, video: str) -> float:
        return self.entries[video].duration

    def rows(self, video: str, first: int = 0, last: int | None = None) -> NDArray[np.float16]:
        return self.library.vectors(self.entries[video], first, last)
