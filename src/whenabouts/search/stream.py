"""A stream is one timed view of videos: their pictures, or their subtitles. A new kind is one module like those."""

from __future__ import annotations

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from whenabouts.core.console import log
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Span
from whenabouts.inference.model import TRAINING_FREE_WINDOW_SECONDS
from whenabouts.library.catalogue import Entry
from whenabouts.search.period import Period
from whenabouts.search.stills import Picture
from whenabouts.video.recorded import Recorded

_MOST_ASKED = 10_000


@dataclass(frozen=True, eq=False)
class Scope:
    """The videos of one search, by id. That of a whole library lasts until the library changes."""

    entries: Mapping[str, Entry]
    is_whole_library: bool = False
    parts: Mapping[str, Span] = field(default_factory=dict)
    """For the videos that are searched only in part: that part."""
    undated: tuple[str, ...] = ()
    """The names of those that were left out of a period because their time is not known."""
    _left_out: set[str] = field(default_factory=set)

    def _seconds_of(self, video: str) -> float:
        return self.parts[video].length if video in self.parts else self.entries[video].duration

    def during(self, period: Period, times: Mapping[str, Recorded]) -> Scope:
        """What was recorded in a period, given the videos' times by id."""
        entries, parts = {}, {}
        for id, entry in self.entries.items():
            if id in times:
                began = times[id].timestamp
                part = Span(max(0.0, period.since - began), min(entry.duration, period.until - began))
                if part.length > 0:
                    entries[id] = entry
                if 0 < part.length < entry.duration:
                    parts[id] = part
        undated = tuple(entry.name for id, entry in self.entries.items() if id not in times)
        return Scope(entries, False, parts, undated, self._left_out)

    def reaches(self, video: str, start: float, end: float) -> bool:
        """Whether any of this span is searched."""
        part = self.parts.get(video)
        return video in self.entries and (part is None or (start < part.end and part.start < end))

    def locate(self, stream: Stream, query: str | Picture, top: int, exact: bool) -> list[Moment]:
        """As `Stream.locate`. Moments outside the searched parts are left out, and crowd out none inside them."""
        asked = top
        while True:
            found = stream.locate(query, self, asked, exact)
            best = heapq.nlargest(asked, found, key=lambda moment: moment.score)
            if sum(map(self._holds, best)) >= top or len(best) < asked or asked >= _MOST_ASKED:
                return list(filter(self._holds, found))
            asked *= 4

    def _holds(self, moment: Moment) -> bool:
        return self.reaches(moment.video_id, moment.start, moment.end)

    @cached_property
    def windows(self) -> float:
        """About how many stretches of two minutes, or whole shorter videos, that is."""
        return sum(max(1, self._seconds_of(video) / TRAINING_FREE_WINDOW_SECONDS) for video in self.entries)

    def searched(self) -> tuple[int, float]:
        """How many videos and seconds a search covers now, which leaves out those that have changed."""
        durations = [self._seconds_of(video) for video in self.entries if self.is_current(video)]
        return len(durations), sum(durations)

    def is_current(self, video: str) -> bool:
        """Whether its rows are still those of its file. A missing one, as on an unplugged drive, can be searched."""
        changed = self.entries[video].state() == "changed"
        if changed and video not in self._left_out:
            self._left_out.add(video)
            log.warning("%s has changed, and is left out until it is indexed again", self.entries[video].name)
        return not changed


class Stream(Protocol):
    def prepare(self, scope: Scope) -> None:
        """Store what a first search would otherwise stop to make."""

    def locate(self, query: str | Picture, scope: Scope, top: int, exact: bool) -> list[Moment]:
        """At least the `top` best distinct moments, in any order, each scored by its chance of being right."""
