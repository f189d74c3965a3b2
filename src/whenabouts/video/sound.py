"""A video's sound, on the same clock as its picture."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np

from whenabouts.video.listening import RUN_UP_SECONDS, main_sound
from whenabouts.video.reader import Reader
from whenabouts.video.writing import SAMPLE_RATE, Samples

_ALLOWED_DRIFT = SAMPLE_RATE // 25


def sound_stream(reader: Reader) -> av.AudioStream | None:
    return main_sound(reader.container)


class Sound:
    """Hands out the sound from `start` on, piece by piece, with silence wherever the file has none."""

    def __init__(self, reader: Reader, start: float) -> None:
        self._pieces = _gapless(_decoded(reader, start))
        self._spare: Samples = np.zeros((2, 0), np.float32)
        self._taken = 0

    def until(self, seconds: float) -> Samples:
        """The next samples, up to `seconds` after the start."""
        count = max(0, round(seconds * SAMPLE_RATE) - self._taken)
        while self._spare.shape[1] < count:
            self._spare = np.hstack([self._spare, next(self._pieces, _silence(count))])
        taken, self._spare = self._spare[:, :count], self._spare[:, count:]
        self._taken += count
        return taken


def _silence(count: int) -> Samples:
    return np.zeros((2, count), np.float32)


def _decoded(reader: Reader, start: float) -> Iterator[tuple[int | None, Samples]]:
    """Pieces of sound, each with the sample after `start` at which it is due, where the file says."""
    stream = sound_stream(reader)
    if stream is None:
        return
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
    for packet in reader.packets(start - RUN_UP_SECONDS):
        if packet.stream_index != stream.index:
            continue
        with suppress(av.FFmpegError):
            for frame in stream.decode(packet):
                due = None if frame.pts is None else round((reader.seconds(frame) - start) * SAMPLE_RATE)
                kind = frame.format.name, frame.layout.name, frame.sample_rate
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
                if pieces := [piece.to_ndarray() for piece in resamplers[kind].resample(frame)]:
                    yield due, np.hstack(pieces, dtype=np.float32)


def _gapless(pieces: Iterator[tuple[int | None, Samples]]) -> Iterator[Samples]:
    done = 0
    for due, samples in pieces:
        # Containers round their times, and obeying each one would make the sound crackle.
        if due is not None and (not done or abs(due - done) > _ALLOWED_DRIFT):
            samples = samples[:, max(0, done - due) :]
            while done < due:
                gap = min(due - done, SAMPLE_RATE)
                done += gap
                yield _silence(gap)
        done += samples.shape[1]
        yield samples
