"""The moments that a job found, as they are stored with it."""

import json
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from whenabouts.core.console import printable
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Span
from whenabouts.library.catalogue import Entry
from whenabouts.projects.footage import Videos
from whenabouts.projects.jobs import Jobs


def as_stored(moment: Moment) -> dict[str, Any]:
    recorded = moment.recorded and moment.recorded.isoformat()
    return asdict(moment) | {"path": moment.path and str(moment.path), "recorded": recorded}


def moved(moment: Moment, span: Span) -> Moment:
    """Where the user has put it, with the time of day to match."""
    recorded = moment.recorded and moment.recorded + timedelta(seconds=span.start - moment.start)
    return replace(moment, start=span.start, end=span.end, recorded=recorded)


def counts_of(jobs: Jobs, id: int) -> dict[str, int]:
    return dict(jobs.database.read("SELECT query, count(*) FROM moments WHERE job = ? GROUP BY 1", id))


def moments_of(
    jobs: Jobs, id: int, videos: Videos, query: str | None, entry: Entry | None, offset: int, limit: int
) -> list[Moment]:
    """In the order that they were found in, each with its video's path and id as they are now."""
    in_video = "(?3 IS NULL OR json_extract(moment, '$.video_id') = ?3 OR json_extract(moment, '$.video') = ?4)"
    rows = jobs.database.read(
        f"SELECT moment FROM moments WHERE job = ?1 AND query = coalesce(?2, query) AND {in_video} "
        "ORDER BY rowid LIMIT ?5 OFFSET ?6",
        *(id, query, entry and entry.id, entry and printable(entry.name), limit, offset),
    )
    moments = []
    for stored in (json.loads(text) for (text,) in rows):
        path, recorded = stored["path"], stored["recorded"]
        moment = Moment(
            **stored | {"path": path and Path(path), "recorded": recorded and datetime.fromisoformat(recorded)}
        )
        entry = videos.find(moment.video, moment.video_id)
        moments.append(replace(moment, video=entry.name, video_id=entry.id, path=entry.path) if entry else moment)
    return moments
