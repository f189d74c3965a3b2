"""Marks, and the file that holds them with the history of their changes.

A mark is one statement about a query in a video: it happens in a span, it does not, or it is nowhere. The marks of
one query in one video make up a label.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from whenabouts.core.spans import Span
from whenabouts.labels.label import sentence_of
from whenabouts.projects.database import ID_AND_TIME, Database, Outdated

Kind = Literal["right", "wrong", "absent"]
STEPS_REMEMBERED = 1000
AMONG = "IN (SELECT value FROM json_each(?))"
"""Ends a condition whose value is a list in JSON, which may be of any length."""

_FIRST_FIELDS = "query, video, video_id, duration, start, end"
_FIRST_COLUMNS = f"""{ID_AND_TIME}, query TEXT NOT NULL, video TEXT NOT NULL, video_id TEXT NOT NULL,
    duration REAL NOT NULL, start REAL NOT NULL, end REAL NOT NULL"""
_VERSIONS = [
    [f"CREATE TABLE kept ({_FIRST_COLUMNS}, UNIQUE (query, video_id, start, end))"],
    [
        "ALTER TABLE kept RENAME TO first",
        f"""CREATE TABLE kept ({_FIRST_COLUMNS}, kind TEXT NOT NULL DEFAULT 'right',
            fingerprint TEXT NOT NULL DEFAULT '', extra TEXT NOT NULL DEFAULT '{{}}')""",
        f"INSERT INTO kept (id, made, {_FIRST_FIELDS}) SELECT id, made, {_FIRST_FIELDS} FROM first",
        "DROP TABLE first",
        "CREATE INDEX by_video ON kept (video, video_id, fingerprint, duration)",
        "CREATE INDEX by_query ON kept (query, kind)",
        f"CREATE TABLE steps ({ID_AND_TIME}, what TEXT NOT NULL, undone INTEGER NOT NULL, removed TEXT, added TEXT)",
        "CREATE TABLE revision AS SELECT 0 AS number",
        "CREATE TABLE brought_in (source TEXT, id INTEGER, made TEXT, UNIQUE (source, id, made))",
    ],
]


class Mark(NamedTuple):
    id: int
    query: str
    video: str
    """In full, so that it outlives the library, which is only a cache."""
    video_id: str
    duration: float
    start: float
    end: float
    kind: Kind = "right"
    fingerprint: str = ""
    """What the video held when this was marked."""
    extra: str = "{}"
    """An imported label's other columns and its group, as JSON."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def source(self) -> tuple[str, str, str, float]:
        """Its video, as that was."""
        return self.video, self.video_id, self.fingerprint, self.duration

    @property
    def sentence(self) -> str:
        return sentence_of(self.query)


FIELDS = ", ".join(Mark._fields)


@dataclass(frozen=True)
class Step:
    """One change, which is undone as a whole."""

    id: int
    what: str


@dataclass
class Change:
    """A step that is being made."""

    connection: sqlite3.Connection
    what: str = ""
    removed: list[Mark] = field(default_factory=list)
    added: list[Mark] = field(default_factory=list)

    def where(self, condition: str, *values: object) -> list[Mark]:
        return list(map(Mark._make, self.connection.execute(f"SELECT {FIELDS} FROM kept WHERE {condition}", values)))

    def add(self, mark: Mark) -> Mark:
        """An id of 0 stands for a new one."""
        [(id,)] = self.connection.execute(
            f"INSERT INTO kept ({FIELDS}) VALUES (nullif(?, 0){', ?' * (len(mark) - 1)}) RETURNING id", mark
        )
        self.added.append(mark._replace(id=id))
        return self.added[-1]

    def remove(self, marks: Sequence[Mark]) -> None:
        self.connection.executemany("DELETE FROM kept WHERE id = ?", [(mark.id,) for mark in marks])
        self.removed += marks


class MarkFile:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, "kept", _VERSIONS)

    def where(self, condition: str, *values: object) -> list[Mark]:
        return list(map(Mark._make, self.database.read(f"SELECT {FIELDS} FROM kept WHERE {condition}", *values)))

    def count(self, condition: str = "1", *values: object) -> int:
        return sum(count for (count,) in self.database.read(f"SELECT count(*) FROM kept WHERE {condition}", *values))

    def revision(self) -> int:
        return next((number for (number,) in self.database.read("SELECT number FROM revision")), 0)

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """The marks and their history are written together, so a kill leaves both or neither."""
        with self.database.writing() as connection:
            yield (change := Change(connection))
            if change.added or change.removed:
                connection.execute("DELETE FROM steps WHERE undone")
                [(id,)] = connection.execute(
                    "INSERT INTO steps (what, undone, removed, added) VALUES (?, 0, ?, ?) RETURNING id",
                    (change.what, json.dumps(change.removed), json.dumps(change.added)),
                )
                connection.execute("DELETE FROM steps WHERE id <= ?", [id - STEPS_REMEMBERED])
                connection.execute("UPDATE revision SET number = number + 1")

    def next_step(self, redo: bool) -> Step | None:
        """What undo, or redo, would take."""
        return next((Step(*row) for row in self.database.read(_next_step("id, what", redo))), None)

    def take_step(self, redo: bool, expected: int | None, relinked: Callable[[Mark], Mark]) -> tuple[Step, Mark]:
        """Undo or redo. Returns the step, and one of the marks that it concerns."""
        with self.database.writing() as connection:
            row: Any = connection.execute(_next_step("id, what, removed, added", redo)).fetchone()
            if row is None:
                raise Outdated(f"there is nothing to {'redo' if redo else 'undo'}")
            if expected not in (None, row[0]):
                raise Outdated("the labels have been changed since then; look at them, and try again")
            removed, added = ([Mark(*mark) for mark in json.loads(marks)] for marks in row[2:])
            going, coming = (removed, added) if redo else (added, removed)
            (change := Change(connection)).remove(going)
            for mark in coming:
                change.add(relinked(mark))
            connection.execute("UPDATE steps SET undone = ? WHERE id = ?", (not redo, row[0]))
            connection.execute("UPDATE revision SET number = number + 1")
        return Step(*row[:2]), (change.added or going)[0]


def _next_step(columns: str, redo: bool) -> str:
    return f"SELECT {columns} FROM steps WHERE undone = {redo:d} ORDER BY id {'ASC' if redo else 'DESC'} LIMIT 1"
