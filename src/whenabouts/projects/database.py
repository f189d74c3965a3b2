"""Where the user's own work is stored: a SQLite file that crashes, full disks and other servers leave whole."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import check_format_version

FORMAT_VERSION = 1
_SECONDS_TO_WAIT_FOR_A_WRITER = 30


class StorageError(WhenaboutsError):
    """The disk is at fault, not the request."""


@dataclass(frozen=True)
class Database:
    """One table. Safe between threads and processes; nothing is created until something is written."""

    path: Path
    table: str
    columns: str

    def read(self, statement: str, *values: object) -> list[Any]:
        return self._run(statement, values, writing=False) if self.path.exists() else []

    def write(self, statement: str, *values: object) -> list[Any]:
        """The change is on the disk when this returns, and is not made at all if this raises."""
        return self._run(statement, values, writing=True)

    def _run(self, statement: str, values: tuple[object, ...], writing: bool) -> list[Any]:
        try:
            if writing:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _SECONDS_TO_WAIT_FOR_A_WRITER)) as connection, connection:
                # Below EXTRA, a power cut can undo the last commit. On macOS a plain fsync stops short of the disk.
                connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
                connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                if self._is_blank(connection):
                    if not writing:
                        return []
                    # AUTOINCREMENT never uses an id again, so a stale page cannot remove a newer row.
                    connection.execute(
                        f"CREATE TABLE {self.table} (id INTEGER PRIMARY KEY AUTOINCREMENT, "
                        f"made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, {self.columns})"
                    )
                    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                return connection.execute(statement, values).fetchall()
        except (sqlite3.DatabaseError, OSError) as error:
            if writing:
                raise StorageError(f"not saved in {self.path}: {error}; what was saved before is kept") from error
            raise StorageError(f"cannot read {self.path}: {error}; restore it, or move it aside") from error

    def _is_blank(self, connection: sqlite3.Connection) -> bool:
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master")]
        if tables:
            check_format_version(
                connection.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION, str(self.path)
            )
            if self.table not in tables:
                raise StorageError(f"{self.path} is a database of something else; name another file")
        return not tables
