"""Decoding a video in order, with each frame's time as a player would give it."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from whenabouts.video.opening import RAW_FORMATS, check_length, open_video

Packet = av.Packet  # type: ignore[type-arg]
TICK = 1e-6
"""Times closer than this are the same time."""
_MAX_REORDERED_FRAMES = 16


class Shown(NamedTuple):
    seconds: float
    frame: av.VideoFrame


@contextmanager
def read_video(path: Path) -> Iterator["Reader"]:
    with open_video(path) as (container, stream):
        yield Reader(path, container, stream)


class Reader:
    """One pass over an open video."""

    def __init__(self, path: Path, container: InputContainer, stream: av.VideoStream) -> None:
        self.path, self.container, self.stream = path, container, stream
        self.end = 0.0
        """When the picture that has been read so far ends."""
        self._kind = container.format.name.split(",")[0]
        self._raw = self._kind in RAW_FORMATS
        self.times_follow_frames = not self._raw and self._kind != "avi"
        """False where packets are merely numbered as they are stored, which is not the order of showing."""
        self.zero = (container.start_time or 0) / av.time_base if self.times_follow_frames else 0.0
        rate = (stream.codec_context.framerate if self._raw else None) or stream.guessed_rate or 25
        self.frame_seconds = 1 / float(rate)
        self._tick = float(stream.time_base or 1)
        self._any_stream_end = 0.0
        self._broke_off = False
        stream.codec_context.thread_type = "AUTO"

    @property
    def stated_duration(self) -> float | None:
        """What the file's header promises, over all its streams."""
        if self._kind == "avi" and self.stream.frames:
            return self.stream.frames * self._tick
        if self._raw or not self.container.duration:
            return None
        # Matroska states when it ends; the others state how long they last.
        return self.container.duration / av.time_base - (self.zero if self._kind == "matroska" else 0)

    @property
    def is_partial(self) -> bool:
        """After the last packet: whether the file stops short of what it promised."""
        return self._broke_off or (self.stated_duration or 0) - self._any_stream_end > max(0.5, 2 * self.frame_seconds)

    def seconds(self, packet: Any) -> float:
        """The time of a packet or frame that has one."""
        return float(packet.pts * packet.time_base) - self.zero

    def packets(self, start: float = 0.0) -> Iterator[Packet]:
        """The picture's packets, from a keyframe at or before `start`."""
        if start > 0 and not self._raw:
            self._seek(start)
        return (packet for packet in self.all_packets() if packet.stream_index == self.stream.index)

    def all_packets(self) -> Iterator[Packet]:
        """The packets of every stream from here on, noting how far they reach."""
        count = 0
        for packet in self._demuxed():
            is_picture = packet.stream_index == self.stream.index
            if is_picture and not self.times_follow_frames:
                packet.pts = round(count * self.frame_seconds / self._tick) if self._raw else packet.dts
                packet.duration = round(self.frame_seconds / self._tick)
                count += 1
            if packet.pts is not None and not packet.is_discard:
                length = float((packet.duration or 0) * packet.time_base)
                end = self.seconds(packet) + (length or (self.frame_seconds if is_picture else 0))
                self._any_stream_end = max(self._any_stream_end, end)
                if is_picture:
                    check_length(self.path, end)
                    self.end = max(self.end, end)
            yield packet

    def decode(self, packets: Iterable[Packet], before: Callable[[Packet], None] | None = None) -> Iterator[Shown]:
        """Frames in the order of showing."""
        slots: list[int] = []
        seconds = -self.frame_seconds
        for packet in _then_flush(packets):
            if packet is not None and packet.pts is not None and not self.times_follow_frames:
                heapq.heappush(slots, packet.pts)
            try:
                frames = self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                continue  # As a player does: the frame before stays up until there is a good one.
            for frame in frames:
                ticks = heapq.heappop(slots) if slots else frame.pts
                seconds = seconds + self.frame_seconds if ticks is None else ticks * self._tick - self.zero
                self.end = max(self.end, seconds + TICK)
                yield Shown(seconds, frame)

    def _demuxed(self) -> Iterator[Packet]:
        try:
            yield from (packet for packet in self.container.demux() if packet.size)
        except av.FFmpegError:
            self._broke_off = True

    def _seek(self, start: float) -> None:
        # Formats without an index land anywhere near the time asked for, so go further back until a keyframe is early enough.
        margin = 0.0
        while margin < start:
            with suppress(av.FFmpegError):
                self._jump(start - margin)
                keys = (p for p in self._demuxed() if p.stream_index == self.stream.index and p.is_keyframe)
                key = next(keys, None)
                if key is not None and key.pts is not None and self.seconds(key) <= start + TICK:
                    self._jump(start - margin)
                    return
            margin = 2 * margin + 1
        self._jump(-1)

    def _jump(self, seconds: float) -> None:
        self.container.seek(round((seconds + self.zero) / self._tick), stream=self.stream)


def _then_flush(packets: Iterable[Packet]) -> Iterator[Packet | None]:
    yield from packets
    yield None
