"""A stream is one timed view of videos: their pictures, or their subtitles. A new kind is one module like those."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from whenabouts.core.console import log
from whenabouts.core.moments import Moment
from whenabouts.inference.model import TRAINING_FREE_WINDOW_SECONDS
from whenabouts.library.catalogue import Entry
from whenabouts.search.stills import Picture


@dataclass(frozen=True, eq=False)
class Scope:
    """The videos of one search, by id. That of a whole library lasts until the library changes."""

    entries: Mapping[str, Entry]
    is_whole_library: bool = False
    _left_out: set[str] = field(default_factory=set)

    @cached_property
    def seconds(self) -> float:
        return sum(entry.duration for entry in self.entries.values())

    @cached_property
    def windows(self) -> float:
        """About how many stretches of two minutes, or whole shorter videos, that is."""
        return sum(max(1, entry.duration / TRAINING_FREE_WINDOW_SECONDS) for entry in self.entries.values())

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
