"""Where the user's own work is stored: a SQLite file that crashes, full disks and other servers leave whole."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import check_format_version, open_database

# AUTOINCREMENT never uses an id again, so a stale page cannot remove a newer row.
ID_AND_TIME = "id INTEGER PRIMARY KEY AUTOINCREMENT, made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP"


class StorageError(WhenaboutsError):
    """The disk is at fault, not the request."""


class Outdated(WhenaboutsError):
    """The request is about something that has since been changed or replaced."""


class NotFound(WhenaboutsError):
    """The request is about something that is not there."""


@dataclass(frozen=True)
class Database:
    """Safe between threads and processes; nothing is created until something is written."""

    path: Path
    table: str
    """One that every format version has, by which the file is recognised."""
    versions: Sequence[Sequence[str]]
    """For each format version, the statements that make it from the one before."""

    def read(self, statement: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connection(writing=False) as connection:
            version = self._version(connection)
            if version == len(self.versions):
                return connection.execute(statement, values).fetchall()
        return self.write(statement, *values) if version else []  # an earlier version is brought up to date first

    def write(self, statement: str, *values: object) -> list[Any]:
        with self.writing() as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The changes are on the disk when the block ends, and none is made if it raises."""
        with self._connection(writing=True) as connection:
            if missing := self.versions[self._version(connection) :]:
                for statement in (statement for version in missing for statement in version):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(self.versions)}")
            yield connection

    @contextmanager
    def _connection(self, writing: bool) -> Iterator[sqlite3.Connection]:
        try:
            if writing:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with open_database(self.path) as connection, connection:
                # Below EXTRA, a power cut can undo the last commit. On macOS a plain fsync stops short of the disk.
                connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
                connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield connection
        except (sqlite3.DatabaseError, OSError) as error:
            if writing:
                raise StorageError(f"not saved in {self.path}: {error}; what was saved before is kept") from error
            raise StorageError(f"cannot read {self.path}: {error}; restore it, or move it aside") from error

    def _version(self, connection: sqlite3.Connection) -> int:
        """0 for a file that is still blank."""
        if not (tables := [name for (name,) in connection.execute("SELECT name FROM sqlite_master")]):
            return 0
        [version] = connection.execute("PRAGMA user_version").fetchone()
        check_format_version(version, len(self.versions), str(self.path))
        if self.table not in tables:
            raise StorageError(f"{self.path} is a database of something else; name another file")
        return int(version)
