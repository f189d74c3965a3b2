"""The sound of any file, with or without a picture, in long blocks on the player's clock."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Stream
from numpy.typing import NDArray

from whenabouts.video.files import UnreadableVideo
from whenabouts.video.opening import check_length, open_container, picture_tracks

_BLOCK_SECONDS = 4  # converting each small frame by itself would cost more than decoding it
RUN_UP_SECONDS = 2  # a decoder needs a few packets to settle
_ALLOWED_DRIFT = 0.1  # containers round their times

Block = NDArray[np.float32]
"""`(channels, samples)`."""


def main_sound(container: InputContainer) -> av.AudioStream | None:
    best = container.streams.best("audio")
    return best if isinstance(best, av.AudioStream) and best.codec_context is not None else None


def is_sound_only(path: Path) -> bool:
    """Cover art is no picture. False for a file that cannot be opened, so that its reader says why."""
    with suppress(UnreadableVideo), open_container(path) as container:
        return not picture_tracks(container) and main_sound(container) is not None
    return False


def player_zero(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def packets_of(container: InputContainer, streams: list[Stream]) -> Iterator["av.Packet[Stream]"]:
    """Those of some streams, up to where the file is cut off. The others are not read where the format allows."""
    for stream in container.streams:
        if stream not in streams:
            stream.discard = Discard.all
    with suppress(av.FFmpegError, IndexError):  # PyAV trips over a stream that began midway
        yield from (packet for packet in container.demux(*streams) if packet.size)


def sound_seconds(path: Path) -> float:
    """Counted, since the length that an MP3 states may be a guess from its first frames."""
    with open_container(path) as container:
        stream, end = main_sound(container), 0.0
        if stream is not None:
            packets = packets_of(container, [stream])
            ticks = max(((packet.pts or 0) + (packet.duration or 0) for packet in packets), default=0)
            end = ticks * float(stream.time_base or 0) - player_zero(container)
    if end <= 0:
        raise UnreadableVideo(path, "it holds no sound")
    check_length(path, end)
    return end


@contextmanager
def read_sound(path: Path, rate: int, layout: str, start: float = 0.0) -> Iterator[Iterator[Block]]:
    """Yield the blocks from `start` on, with silence in any gap; none where the file has no sound."""
    with open_container(path) as container:
        yield _without_gaps(path, _converted(_decoded(container, start), rate, layout), rate, start)


def _decoded(container: InputContainer, start: float) -> Iterator[tuple[float, av.AudioFrame]]:
    """Blocks in the file's own form, each with its time. One ends early at a gap or a change of form."""
    if (stream := main_sound(container)) is None:
        return
    zero, tick = player_zero(container), float(stream.time_base or 0)
    if start > RUN_UP_SECONDS:
        with suppress(av.FFmpegError):
            container.seek(round((zero + start - RUN_UP_SECONDS) * av.time_base))
    queue, form, begun, expected = av.AudioFifo(), None, 0.0, -np.inf
    for frame in _frames(container, stream):
        due = max(expected, 0.0) if frame.pts is None else frame.pts * tick - zero
        if due < expected - 0.5:  # recordings joined end to end, whose clock starts again
            zero, due = zero + due - expected, expected
        own = frame.format.name, frame.layout.nb_channels, frame.sample_rate
        is_gap = due > expected + _ALLOWED_DRIFT
        if is_gap or own != form or expected - begun >= _BLOCK_SECONDS:
            if block := queue.read():
                yield begun, block
            queue, form, begun, expected = av.AudioFifo(), own, due, due
        expected += frame.samples / frame.sample_rate
        frame.pts = None
        queue.write(frame)
    if block := queue.read():
        yield begun, block


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    decode = stream.codec_context.decode
    for packet in packets_of(container, [stream]):
        try:
            yield from decode(packet)
        except av.FFmpegError:
            continue  # a damaged packet is a moment of silence, as in a player


def _converted(blocks: Iterator[tuple[float, av.AudioFrame]], rate: int, layout: str) -> Iterator[tuple[float, Block]]:
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
    for seconds, block in blocks:
        if (form := (block.format.name, block.layout.name, block.sample_rate)) not in resamplers:
            resamplers[form] = av.AudioResampler("fltp", layout, rate)
        block.pts = None
        if pieces := [piece.to_ndarray() for piece in resamplers[form].resample(block)]:
            yield seconds, np.nan_to_num(np.hstack(pieces, dtype=np.float32), copy=False, posinf=0, neginf=0)


def _without_gaps(path: Path, blocks: Iterator[tuple[float, Block]], rate: int, start: float) -> Iterator[Block]:
    done = 0
    for seconds, block in blocks:
        check_length(path, seconds)
        due = round((seconds - start) * rate)
        if not done or abs(due - done) > _ALLOWED_DRIFT * rate:
            block = block[:, max(0, done - due) :]
            while done < due:
                gap = min(due - done, _BLOCK_SECONDS * rate)
                done += gap
                yield np.zeros((len(block), gap), np.float32)
        done += block.shape[1]
        yield block
