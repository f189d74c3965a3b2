"""Files of sound with tones at known times, and a stand-in for Silero and Whisper that takes a tone for speech."""

from fractions import Fraction

import av
import numpy as np

from whenabouts import encoders
from whenabouts.core.moments import Said
from whenabouts.encoders import voice

SENTENCE = "Well, the walrus plays a silver harp. Then Metternich argues about the budget tonight."


def write_sound(path, seconds=12, tones=((2, 9),), codec="pcm_s16le", rate=48_000, first_time=0, skip=None):
    """`skip` is a span of which the file holds nothing, not even silence."""
    times = np.arange(round(seconds * rate)) / rate
    wave = 0.5 * np.sin(2 * np.pi * 440 * times) * sum((start <= times) & (times < end) for start, end in tones)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, layout="mono")
        for start, end in [(0, skip[0]), (skip[1], seconds)] if skip else [(0, seconds)]:
            samples = wave[None, round(start * rate) : round(end * rate)].astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round((first_time + start) * rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def loudness(blocks):
    samples = np.concatenate([np.zeros(0, np.float32), *blocks])
    return ((float(step.max() > 0.2), step) for step in samples[: len(samples) // 512 * 512].reshape(-1, 512))


class Parrot:
    """Hears `SENTENCE` in every utterance, a word each half second from the next whole second."""

    def __init__(self, monkeypatch):
        self.batches, self.models, self.before_batch = 0, set(), lambda: None
        monkeypatch.setattr(voice, "chances", loudness)
        monkeypatch.setattr(encoders, "transcriber", lambda name: self.models.add(name) or self)

    def transcribe(self, batch):
        self.before_batch()
        self.batches += 1
        starts = [float(np.ceil(utterance.start)) for chunk in batch for utterance in chunk]
        words = list(enumerate(SENTENCE.split()))
        return [Said(start + at / 2, start + at / 2 + 0.5, f" {word}") for start in starts for at, word in words]
