"""Searching by when footage was recorded, and giving moments their time of day."""

from collections.abc import Sequence
from dataclasses import replace

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Moment
from whenabouts.labels.problems import counted
from whenabouts.library.catalogue import Library
from whenabouts.library.recording_times import recording_times
from whenabouts.search.period import Period
from whenabouts.search.stream import Scope

_NAMED = 5


def narrowed(scope: Scope, library: Library, period: Period | None) -> Scope:
    """The part of a scope that was recorded in the period. The log says what that is, and what has no known time."""
    if period is None:
        return scope
    times = recording_times(library, scope.entries.values())
    within = scope.during(period, times)
    if undated := within.undated:
        names = ", ".join(undated[:_NAMED]) + (f" and {len(undated) - _NAMED:,} more" if undated[_NAMED:] else "")
        cause = f"{counted(len(undated), 'video')} left out, with no time of recording in the metadata or name: {names}"
        if not times:
            raise WhenaboutsError(f"{cause}; search without {setting('since')} and {setting('until')}")
        log.warning("%s", cause)
    if within.entries:
        log.info("searching %s recorded %s", counted(len(within.entries), "video"), period)
    else:
        log.warning("nothing was recorded %s", period)
    return within


def dated(moments: Sequence[Moment], scope: Scope, library: Library) -> list[Moment]:
    """The moments, with their time of day where it is known."""
    times = recording_times(library, {scope.entries[moment.video_id] for moment in moments})
    return [
        replace(moment, recorded=time.at(moment.start), recorded_from=time.source)
        if (time := times.get(moment.video_id))
        else moment
        for moment in moments
    ]
