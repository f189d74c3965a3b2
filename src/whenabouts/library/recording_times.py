"""When the library's videos were recorded.

Their tags are read once and kept, so that a search opens no file and an unplugged drive keeps its times. The table is
added when first needed, and a release that does not know it passes it over, so the library's format stays the same.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache

from whenabouts.core.console import progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.library.catalogue import Entry, Library
from whenabouts.video.files import UnreadableVideo
from whenabouts.video.recorded import TAGS, Recorded, recorded


def recording_times(library: Library, entries: Collection[Entry]) -> dict[str, Recorded]:
    """By id, for those whose time is known."""
    tags = kept_tags(library, entries)
    times = ((entry.id, _recorded(entry.name, tags.get(entry.content, "{}"), entry.duration)) for entry in entries)
    return {id: time for id, time in times if time}


def kept_tags(library: Library, entries: Collection[Entry]) -> dict[str, str]:
    """As JSON, by content. Those that the library lacks are read from the files that are at hand, and kept."""
    files = {entry.content: entry for entry in entries if entry.path}
    if not files:
        return {}
    with library.connection() as (database, _):
        has_table = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'tags'").fetchone()
        wanted = "SELECT * FROM tags WHERE content IN (SELECT value FROM json_each(?))"
        kept = dict(database.execute(wanted, [json.dumps(list(files))])) if has_table else {}
    lacking = [entry for entry in entries if entry.path and entry.content not in kept and entry.state() == "current"]
    if not lacking:
        return kept
    new = _read(lacking)
    with suppress(WhenaboutsError), library.connection() as (database, _), database:  # it may be read-only
        database.execute("CREATE TABLE IF NOT EXISTS tags (content TEXT PRIMARY KEY, tags TEXT NOT NULL)")
        database.execute("DELETE FROM tags WHERE content NOT IN (SELECT content FROM entries)")
        database.executemany("REPLACE INTO tags VALUES (?, ?)", new.items())
    return kept | new


def _read(entries: Collection[Entry]) -> dict[str, str]:
    from whenabouts.video.opening import open_container
    from whenabouts.video.tags import tags_of

    found = {}
    with progress("Reading when the videos were recorded", len(entries)) as advance:
        for entry in entries:
            with suppress(UnreadableVideo), open_container(entry.origin) as container:
                found[entry.content] = json.dumps({key: it for key, it in tags_of(container).items() if key in TAGS})
            advance(1)
    return found


@lru_cache(maxsize=2**17)
def _recorded(name: str, tags: str, duration: float) -> Recorded | None:
    return recorded(name, json.loads(tags), duration)
