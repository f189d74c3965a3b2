"""The server's searcher, on a thread of its own."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from whenabouts.projects.project import Project

if TYPE_CHECKING:
    from whenabouts.search.searcher import Searcher

Result = TypeVar("Result")


class SearchThread:
    """PyTorch keeps threads and buffers for each thread that calls it, so using just one keeps memory level.

    It searches with the project's model in use, whichever that is by now. Unless a model is given, nothing is loaded
    until the library holds something, and a review never waits for it.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._thread = ThreadPoolExecutor(1, "search")
        self._loaded: dict[str, Searcher] = {}
        self._warming: dict[str, Future[None]] = {}
        if project.models.given is not None or project.device is not None:
            self.run(lambda _: None)  # a wrong model or device is refused before the server starts

    def run(self, work: Callable[[Searcher], Result]) -> Result:
        return self._thread.submit(lambda: work(self._searcher())).result()

    def warm(self) -> bool:
        """Start to prepare for the first search, and say whether that is over. A search reports any failure."""
        if (name := self._project.models.in_use()) not in self._warming and self._project.library.exists():
            self._warming = {name: self._thread.submit(lambda: self._searcher().warm())}
        return all(future.done() for future in self._warming.values())

    def _searcher(self) -> Searcher:
        from whenabouts.search.searcher import Searcher

        project = self._project
        if (name := project.models.in_use()) not in self._loaded:
            self._loaded = {name: Searcher(project.library, project.models.named(name), device=project.device)}
        return self._loaded[name]
