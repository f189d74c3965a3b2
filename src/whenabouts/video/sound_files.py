"""Clips and thumbnails of a file that has only sound. Its waveform stands in for the picture."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from whenabouts.core.spans import Span, clock_text
from whenabouts.video.files import UnreadableVideo
from whenabouts.video.listening import Block, read_sound
from whenabouts.video.picture import Pixels
from whenabouts.video.writing import SAMPLE_RATE, write_mp4

_WIDTH, _HEIGHT, _BARS = 320, 180, 80
_BACKGROUND, _WAVE = (24, 28, 36), (120, 170, 235)
_FRAMES_A_SECOND = 4
_THUMBNAIL_SECONDS = 3


def write_sound_clip(path: Path, span: Span, out: Path) -> Span:
    """An MP4 like that of a video, so that whatever takes one clip takes them all."""
    done = 0
    with write_mp4(out, (_WIDTH, _HEIGHT), _FRAMES_A_SECOND, with_sound=True, preset="superfast") as writer:
        for block in _blocks_in(path, span):
            for first in range(0, block.shape[1], step := SAMPLE_RATE // _FRAMES_A_SECOND):
                samples = block[:, first : first + step]
                done += samples.shape[1]
                writer.show(_waveform(samples), done / SAMPLE_RATE)
                writer.play(samples)
        if not done:
            raise UnreadableVideo(path, f"it has no sound from {clock_text(span.start)} to {clock_text(span.end)}")
    return Span(span.start, min(span.end, span.start + done / SAMPLE_RATE))


def waveform_at(path: Path, seconds: float) -> Pixels:
    start = max(0.0, seconds - _THUMBNAIL_SECONDS / 2)
    blocks = _blocks_in(path, Span(start, start + _THUMBNAIL_SECONDS))
    return _waveform(np.hstack([np.zeros((2, 0), np.float32), *blocks]))


def _blocks_in(path: Path, span: Span) -> Iterator[Block]:
    left = span.length * SAMPLE_RATE
    with read_sound(path, SAMPLE_RATE, "stereo", span.start) as blocks:
        for block in blocks:
            if left < 1:
                return
            yield block[:, : round(min(left, block.shape[1]))]
            left -= block.shape[1]


def _waveform(samples: Block) -> Pixels:
    peaks = np.array([np.abs(part).max(initial=0) for part in np.array_split(samples, _BARS, axis=1)])
    heights = np.sqrt(peaks).repeat(_WIDTH // _BARS).clip(min=0.01)  # the root lets quiet speech show
    is_wave = np.abs(np.linspace(-1, 1, _HEIGHT))[:, None] <= heights
    return np.array([_BACKGROUND, _WAVE], np.uint8)[is_wave.astype(int)]
