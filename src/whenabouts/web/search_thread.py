"""The server's searcher, on a thread of its own."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from whenabouts.core.storage import StrPath
from whenabouts.library.catalogue import Library

if TYPE_CHECKING:
    from whenabouts.inference.model import Model
    from whenabouts.search.searcher import Searcher

Result = TypeVar("Result")


class SearchThread:
    """PyTorch keeps threads and buffers for each thread that calls it, so using just one keeps memory level.

    Without a model it is not loaded until the library holds something, and a review never waits for it.
    """

    def __init__(self, library: Library, model: Model | StrPath | None, device: str | None) -> None:
        self.library = library
        self._model, self._device = model, device
        self._thread = ThreadPoolExecutor(1, "search")
        self._warming: Future[None] | None = None
        if model is not None or device is not None:
            self.run(lambda _: None)  # a wrong model or device is refused before the server starts

    def run(self, work: Callable[[Searcher], Result]) -> Result:
        return self._thread.submit(lambda: work(self._searcher)).result()

    def warm(self) -> bool:
        """Start to prepare for the first search, and say whether that is over. A search reports any failure."""
        if self._warming is None and self.library.exists():
            self._warming = self._thread.submit(lambda: self._searcher.warm())
        return self._warming is None or self._warming.done()

    @cached_property
    def _searcher(self) -> Searcher:
        from whenabouts.search.searcher import Searcher

        return Searcher(self.library, self._model, device=self._device)
