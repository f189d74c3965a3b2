"""Reading a video in order, with each packet's and frame's time as a player would give it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import av
from av.container import InputContainer

from whenabouts.video.files import UnreadableVideo
from whenabouts.video.opening import RAW_FORMATS, check_length, open_video
from whenabouts.video.slots import Slots

Packet: TypeAlias = "av.Packet[Any]"

TICK = 1e-6
"""Times closer than this are the same time."""
MAX_REORDERING = 16
"""How many frames H.264 and HEVC can store out of order."""
_BROADCAST_FORMATS = ("mpeg", "mpegts")
"""Files of these formats can be joined end to end, and their clock then starts again."""
_CLOCK_PROBES = 32


class HardwareFailed(Exception):
    """The file may be sound all the same, so the processor should take over."""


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
        self.format = container.format.name.split(",")[0]
        self._raw = self.format in RAW_FORMATS
        self.packets_have_times = not self._raw and self.format != "avi"
        """False where packets are merely numbered as they are stored, which is not the order of showing."""
        self.zero = (container.start_time or 0) / av.time_base if self.packets_have_times else 0.0
        rate = (stream.codec_context.framerate if self._raw else None) or stream.guessed_rate or 25
        self.frame_seconds = 1 / float(rate)
        self._tick = float(stream.time_base or 1)
        self.promised_duration = self._duration_in_header()
        self._last_frame_start = self._picture_end = self._any_stream_end = 0.0
        self._broke_off = False
        self.decoder = stream.codec_context
        self.decoder.thread_type = "AUTO"
        self.model_frame: av.VideoFrame | None = None
        """With a hardware decoder, whose frames lose their colour tags and rotation: one that has them."""

    def _duration_in_header(self) -> float | None:
        """In other formats FFmpeg only estimates it from what is there."""
        if self.format == "avi":
            return self.stream.frames * self._tick or None
        if self.format == "mov" and self.stream.duration:
            return ((self.stream.start_time or 0) + self.stream.duration) * self._tick - self.zero
        if self.format in ("matroska", "flv") and self.container.duration:
            return self.container.duration / av.time_base - self.zero
        return None

    @property
    def end(self) -> float:
        """When the picture that has been read so far ends."""
        # Where frames are reordered and the rate varies, a packet can carry its neighbour's length and overshoot.
        promised = self.promised_duration or 0
        return promised if self._last_frame_start < promised < self._picture_end else self._picture_end

    @property
    def is_partial(self) -> bool:
        """After the last packet: whether the file stops short of what it promised."""
        shortfall = (self.promised_duration or 0) - self._any_stream_end
        return self._broke_off or shortfall > max(0.5, 2 * self.frame_seconds)

    def seconds(self, timed: Any) -> float:
        """The time of a packet or a frame of sound that has one."""
        return float(timed.pts * timed.time_base) - self.zero

    def is_picture(self, packet: Packet) -> bool:
        return packet.stream_index == self.stream.index

    def packets(self, start: float = 0.0) -> Iterator[Packet]:
        """The packets of every stream, from a keyframe at or before `start`."""
        if not self.packets_have_times or self.format == "mpeg":
            start -= 3 * MAX_REORDERING * self.frame_seconds  # Inferred times take a while to settle after a jump.
        if start <= 0:
            return self._timed_packets()
        if self._raw or (self.format in _BROADCAST_FORMATS and self._clock_restarts()):
            return self._scan_to(start)
        self._seek(start)
        return self._timed_packets()

    def decode_with(self, hardware: av.VideoCodecContext, model_frame: av.VideoFrame) -> None:
        self.decoder, self.model_frame = hardware, model_frame

    def frames(self, packets: Iterable["Packet | None"]) -> Iterator[Shown]:
        """Decode the picture's packets, giving at least one frame, in the order of showing. None marks a jump."""
        slots = Slots(MAX_REORDERING * self.frame_seconds / self._tick)
        seconds, last_sent = None, 0.0
        for packet in chain(packets, [None]):
            if packet is not None and not self.is_picture(packet):
                continue
            if packet is not None and packet.pts is not None:
                last_sent = last_sent if packet.is_discard else max(last_sent, self.seconds(packet))
                if not self.packets_have_times:
                    slots.add(packet.pts)
            for frame in self._decoded(packet):
                ticks = frame.pts if self.packets_have_times or frame.pts is None else slots.take(frame.pts)
                if ticks is not None:
                    seconds = ticks * self._tick - self.zero
                else:
                    seconds = 0.0 if seconds is None else seconds + self.frame_seconds
                    self._note_frame(seconds, self.frame_seconds)
                yield Shown(seconds, frame)
        if self.model_frame and (seconds is None or last_sent > seconds + TICK):
            raise HardwareFailed("frames are missing")
        if seconds is None:
            raise UnreadableVideo(self.path, "none of its frames can be decoded")
        if last_sent - seconds > max(1, 2 * self.frame_seconds):
            # The rest is listed but holds no picture, as in a download that has yet to be filled in.
            self._broke_off, self._last_frame_start, self._picture_end = True, seconds, seconds + self.frame_seconds

    def frames_from(self, start: float) -> Iterator[Shown]:
        """The frame on screen at `start`, given that time, and then those that follow it."""
        frames = self.frames(self.packets(start))
        held = next(frames)
        for shown in frames:
            if shown.seconds > start + TICK:
                return chain([Shown(start, held.frame), shown], frames)
            held = shown
        return iter([Shown(start, held.frame)])

    def _decoded(self, packet: "Packet | None") -> list[av.VideoFrame]:
        """None gives the frames that the decoder still holds, and readies it to start elsewhere."""
        try:
            frames = self.decoder.decode(packet)
        except av.FFmpegError as error:
            if self.model_frame:
                raise HardwareFailed(error.strerror) from error
            frames = []  # As in a player, the frame before stays up until there is a good one.
        if packet is None:
            self.decoder.flush_buffers()
        if model := self.model_frame:
            for frame in frames:
                frame.colorspace, frame.color_range = model.colorspace, model.color_range
                frame.color_trc, frame.color_primaries = model.color_trc, model.color_primaries
        return frames

    def _timed_packets(self) -> Iterator[Packet]:
        packets = self._demuxed()
        if self.format in _BROADCAST_FORMATS:
            packets = self._on_one_clock(packets)
        count = 0
        for packet in packets:
            if self.is_picture(packet) and not self.packets_have_times:
                packet.pts = round(count * self.frame_seconds / self._tick) if self._raw else packet.dts
                packet.duration = round(self.frame_seconds / self._tick)
                count += 1
            if packet.pts is not None and not packet.is_discard:
                start, length = self.seconds(packet), float((packet.duration or 0) * packet.time_base)
                self._any_stream_end = max(self._any_stream_end, start + length)
                if self.is_picture(packet):
                    self._note_frame(start, length or self.frame_seconds)
            yield packet

    def _note_frame(self, start: float, length: float) -> None:
        check_length(self.path, start + length)
        self._last_frame_start = max(self._last_frame_start, start)
        self._picture_end = max(self._picture_end, start + length)

    def _demuxed(self) -> Iterator[Packet]:
        try:
            yield from (packet for packet in self.container.demux() if packet.size)
        except av.FFmpegError:
            self._broke_off = True
        except IndexError:
            return  # After the last packet, PyAV trips over a stream that began midway.

    def _on_one_clock(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        """Where a stream's clock starts again, carry on from where it was."""
        expected: dict[int, int] = {}
        shifts: dict[int, int] = {}
        for packet in packets:
            if packet.pts is not None and packet.dts is not None:
                stream = packet.stream_index
                if (expected.get(stream, packet.dts) - packet.dts) * packet.time_base > 0.5:
                    shifts[stream] = shifts.get(stream, 0) + expected[stream] - packet.dts
                expected[stream] = packet.dts + (packet.duration or 0)
                packet.pts += shifts.get(stream, 0)
            yield packet

    def _clock_restarts(self) -> bool:
        times, size = [], self.path.stat().st_size
        with open_video(self.path) as (container, stream):
            for offset in range(0, size, size // _CLOCK_PROBES + 1):
                with suppress(av.FFmpegError, IndexError, StopIteration):
                    container.seek(offset, unsupported_byte_offset=True)
                    times.append(next(packet.dts for packet in container.demux(stream) if packet.dts is not None))
        return any((earlier - later) * self._tick > 0.5 for earlier, later in pairwise(times))

    def _scan_to(self, start: float) -> Iterator[Packet]:
        """Seek in a file whose times can only be counted from its beginning."""
        packets = self._timed_packets()
        since_keyframe: list[Packet] = []
        for packet in packets:
            if self.is_picture(packet) and packet.pts is not None:
                if self.seconds(packet) > start:
                    return chain(since_keyframe, [packet], packets)
                if packet.is_keyframe:
                    since_keyframe.clear()
            since_keyframe.append(packet)
        return iter(since_keyframe)

    def _seek(self, start: float) -> None:
        # Formats without an index land anywhere near the time asked for, so go back until a keyframe is early enough.
        margin = 0.0
        while margin < start:
            with suppress(av.FFmpegError):
                self._jump(start - margin)
                key = next((p for p in self._demuxed() if self.is_picture(p) and p.is_keyframe), None)
                ticks = None if key is None else key.pts if self.packets_have_times else key.dts
                if ticks is not None and ticks * self._tick - self.zero <= start + TICK:
                    self._jump(start - margin)
                    return
            margin = 2 * margin + 1
        with suppress(av.FFmpegError):
            self._jump(0)
        with suppress(av.FFmpegError):
            self._jump(-1)  # The first frame is decoded before it is shown, and some formats seek by that time.

    def _jump(self, seconds: float) -> None:
        self.container.seek(round((seconds + self.zero) / self._tick), stream=self.stream)
