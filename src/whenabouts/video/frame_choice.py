"""Choosing each row's frame from the packets, so that only it and the frames that it is built from are decoded."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count

from whenabouts.video.codecs import has_timed_frames, marks_unreferenced_frames, starts_afresh
from whenabouts.video.reader import MAX_REORDERING, TICK, Packet, Reader

_FURTHEST_FROM_MIDDLE = 0.5
_DENSE_KEYFRAME_SECONDS = 1.25
"""Sparser keyframes save little, and tend to lie on cuts, where a frame says little of the second around it."""
_LONGEST_WAIT = 4
"""Seconds of packets that are held in memory, however long a row is."""


def row_count(duration: float, seconds_per_row: float) -> int:
    return max(1, math.ceil(duration / seconds_per_row - 0.001))


@dataclass(eq=False)
class _Stored:
    packet: Packet
    seconds: float
    starts_afresh: bool
    may_stand_in: bool = False


class FrameChoice:
    """A row gets the frame on screen in its middle or, with `keyframes`, a keyframe in the row and near its middle."""

    def __init__(self, reader: Reader, seconds_per_row: float, keyframes: bool) -> None:
        self._reader, self._step, self._keyframes = reader, seconds_per_row, keyframes
        self._reach = min(seconds_per_row / 2, _FURTHEST_FROM_MIDDLE)
        self._can_skip = marks_unreferenced_frames(reader)
        self._keyframe_times: dict[int, float] = {}
        self._waiting: list[_Stored] = []
        self._latest: deque[_Stored] = deque(maxlen=MAX_REORDERING + 1)  # the last to be read
        self._sent: deque[_Stored] = deque(maxlen=MAX_REORDERING + 1)  # the last to be decoded
        self._last_keyframe: _Stored | None = None

    def instant(self, row: int) -> float:
        """The time at which the row's frame is on screen. Ask in order."""
        self._keyframe_times.pop(row - 1, None)
        return self._keyframe_times.get(row, (row + 0.5) * self._step)

    def packets(self, first_row: int) -> Iterator[Packet | None]:
        """Those to decode. None stands where some were left out."""
        # From a little earlier, so that a run which carries on sees the keyframes as an unbroken one would.
        start = first_row * self._step - _DENSE_KEYFRAME_SECONDS * self._keyframes
        source = filter(self._reader.is_picture, self._reader.packets(start))
        if not has_timed_frames(self._reader):
            yield from source
            return
        parts = 2 * int(self._step / _LONGEST_WAIT) + 1  # odd, so that one part has the row's middle
        for part in count(first_row * parts):
            middle = (part + 0.5) * self._step / parts
            while not self._has_read_past(middle + self._reach) and (packet := next(source, None)) is not None:
                if packet.pts is None:
                    self._reader.decoder.skip_frame = "DEFAULT"
                    yield from chain((stored.packet for stored in self._waiting), [packet], source)
                    return
                self._hold(packet)
            shown = [stored for stored in chain(self._sent, self._waiting) if not stored.packet.is_discard]
            if not shown:
                return
            if (chosen := self._keyframe_near(middle, shown)) is None:
                before = [stored for stored in shown if stored.seconds <= middle + TICK]
                chosen = max(before, key=_time) if before else min(shown, key=_time)
            elif part % parts == parts // 2:
                self._keyframe_times[part // parts] = chosen.seconds
            if chosen in self._waiting:
                yield from self._send_up_to(chosen)
            is_all_read = not self._has_read_past(middle + self._reach)
            if is_all_read and part + 1 >= parts * row_count(self._reader.end, self._step):
                return

    def _has_read_past(self, seconds: float) -> bool:
        is_full = len(self._latest) == self._latest.maxlen
        return is_full and all(stored.seconds > seconds and not stored.packet.is_discard for stored in self._latest)

    def _hold(self, packet: Packet) -> None:
        stored = _Stored(packet, self._reader.seconds(packet), starts_afresh(self._reader, packet))
        self._waiting.append(stored)
        self._latest.append(stored)
        if stored.starts_afresh and self._keyframes:
            if self._last_keyframe and stored.seconds - self._last_keyframe.seconds <= _DENSE_KEYFRAME_SECONDS:
                stored.may_stand_in = self._last_keyframe.may_stand_in = True
            self._last_keyframe = stored

    def _keyframe_near(self, middle: float, shown: list[_Stored]) -> _Stored | None:
        near = (it for it in shown if it.may_stand_in and -self._reach <= it.seconds + TICK - middle < self._reach)
        return min(near, key=lambda stored: abs(stored.seconds - middle), default=None)

    def _send_up_to(self, chosen: _Stored) -> Iterator[Packet | None]:
        last = self._waiting.index(chosen)
        run, self._waiting = self._waiting[: last + 1], self._waiting[last + 1 :]
        # A frame that is stored after a keyframe but shown before it can refer to earlier ones.
        first = max((at for at, it in enumerate(run) if it.starts_afresh and it.seconds <= chosen.seconds), default=0)
        if first:
            yield None
        for stored in run[first:]:
            if self._can_skip:
                self._reader.decoder.skip_frame = "NONREF" if stored.seconds < chosen.seconds else "DEFAULT"
            self._sent.append(stored)
            yield stored.packet


def _time(stored: _Stored) -> float:
    return stored.seconds
