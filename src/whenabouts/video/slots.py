"""Times for frames whose packets are only numbered, as in AVI."""

import heapq


class Slots:
    """Each frame that comes out takes the earliest unused time."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._unused: list[int] = []
        self._awaited: set[int] = set()

    def add(self, ticks: int) -> None:
        heapq.heappush(self._unused, ticks)
        self._awaited.add(ticks)

    def take(self, packet_ticks: int) -> int:
        # A packet whose frame never comes out must still use up a time, or all later frames would be early.
        settled = {packet_ticks} | {ticks for ticks in self._awaited if ticks < packet_ticks - self._patience}
        self._awaited -= settled
        return max((heapq.heappop(self._unused) for _ in settled if self._unused), default=packet_ticks)
