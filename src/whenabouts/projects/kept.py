"""Moments that the user has kept as labels."""

from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from whenabouts.core.console import printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span, checked_span
from whenabouts.core.storage import StrPath
from whenabouts.labels.label import Label
from whenabouts.library.catalogue import Entry, Library
from whenabouts.projects.database import Database

_COLUMNS = """
    query TEXT NOT NULL, video TEXT NOT NULL, video_id TEXT NOT NULL, duration REAL NOT NULL,
    start REAL NOT NULL, end REAL NOT NULL, UNIQUE (query, video_id, start, end)
"""
_FIELDS = "query, video, video_id, duration, start, end"


@dataclass(frozen=True)
class Kept:
    id: int
    query: str
    video: str
    video_id: str
    duration: float
    start: float
    end: float


class KeptLabels:
    """Each names its video in full, so it outlives the library, which is only a cache."""

    def __init__(self, path: StrPath | None, library: Library) -> None:
        chosen = path or platformdirs.user_data_path("whenabouts") / "kept.sqlite"
        self.path = Path(chosen).expanduser().absolute()
        self._database = Database(self.path, "kept", _COLUMNS)
        self._library = library

    def keep(self, query: str, entry: Entry, start: float, end: float) -> Kept:
        """Keeping the same moment twice keeps it once."""
        if not _is_utf8(entry.name):
            raise WhenaboutsError(f"no label file can name {printable(entry.name)}; rename it in UTF-8")
        span = checked_span(start, end, entry.duration)
        [row] = self._database.write(
            f"INSERT INTO kept ({_FIELDS}) VALUES (?, ?, ?, ?, ?, ?) "
            f"ON CONFLICT DO UPDATE SET video = excluded.video RETURNING id, {_FIELDS}",
            *(query.strip(), entry.name, entry.id, entry.duration, *span),
        )
        return Kept(*row)

    def remove(self, id: int) -> bool:
        return bool(self._database.write("DELETE FROM kept WHERE id = ? RETURNING id", id))

    def all(self) -> list[Kept]:
        """Oldest first. A video that has moved, and been indexed there, goes by its new path."""
        kept = [Kept(*row) for row in self._database.read(f"SELECT id, {_FIELDS} FROM kept ORDER BY id")]
        entries = self._library.entries() if kept else []
        names = {entry.id: entry.name for entry in entries if _is_utf8(entry.name)}
        return [replace(each, video=names.get(each.video_id, each.video)) for each in kept]

    def labels(self) -> list[Label]:
        """The moments of one sentence in one video are one label's spans."""
        together: dict[tuple[str, str], list[Kept]] = {}
        for each in self.all():
            together.setdefault((each.query, each.video), []).append(each)
        return [
            Label(own[0].id, query, video, tuple(sorted({Span(k.start, k.end) for k in own})), own[-1].duration)
            for (query, video), own in together.items()
        ]


def _is_utf8(name: str) -> bool:
    return name.encode(errors="replace").decode() == name
