"""Where someone speaks, by Silero VAD.

Its weights come with the `silero-vad` package, which is never imported: that would set PyTorch to one thread for
the whole process. Its own code takes 32 ms at a time; here all but the recurrent layer take many seconds at once.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

SAMPLE_RATE = 16_000
Samples = NDArray[np.float32]

_STEP, _CONTEXT = 512, 64  # samples for each answer, and those before them that it also hears
_STEPS_AT_ONCE = 256
_BEGINS, _GOES_ON = 0.5, 0.35  # Silero's own thresholds
# The rest are in steps.
_PAUSE = 16  # a shorter silence does not end an utterance
_MARGIN = _PAUSE // 2  # kept at each end, where soft sounds are missed
_FEWEST_VOICED = 8
_LONGEST = 880  # with its margins it fits the 30 s that Whisper hears
_LONG = 640  # a longer one is cut at its quietest after this


class Utterance(NamedTuple):
    start: float
    samples: Samples

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / SAMPLE_RATE


def utterances(blocks: Iterable[Samples]) -> Iterator[Utterance]:
    """The stretches of speech in mono sound, none longer than 29 s, in bounded memory."""
    held: list[tuple[float, Samples]] = []
    first = silent = 0  # the number of the first step held, and how many of the last are silent
    is_speaking = False

    def release(count: int) -> Iterator[Utterance]:
        nonlocal held, first
        taken, held, first = held[:count], held[count:], first + count
        if sum(chance >= _GOES_ON for chance, _ in taken) >= _FEWEST_VOICED:
            yield Utterance((first - count) * _STEP / SAMPLE_RATE, np.concatenate([step for _, step in taken]))

    for chance, step in chances(blocks):
        held.append((chance, step))
        silent = 0 if chance >= _GOES_ON else silent + 1
        is_speaking = is_speaking or chance >= _BEGINS
        if not is_speaking and len(held) > _MARGIN:
            del held[0]
            first += 1
        elif is_speaking and silent >= _PAUSE:
            is_speaking = False
            yield from release(len(held) - silent + _MARGIN)
        elif len(held) >= _LONGEST:
            yield from release(min(range(_LONG, _LONGEST), key=lambda at: held[at][0]))
    if is_speaking:
        yield from release(len(held))


def chances(blocks: Iterable[Samples]) -> Iterator[tuple[float, Samples]]:
    """Each 32 ms of the sound, after the chance that it is speech."""
    state, before = None, np.zeros(_CONTEXT, np.float32)
    for samples in _in_whole_steps(blocks):
        heard = torch.from_numpy(np.concatenate([before, samples])).unfold(0, _CONTEXT + _STEP, _STEP)
        answers, state = _network()(heard, state)
        before = samples[-_CONTEXT:]
        yield from zip(answers.tolist(), samples.reshape(-1, _STEP), strict=True)


def _in_whole_steps(blocks: Iterable[Samples]) -> Iterator[Samples]:
    spare, size = np.zeros(0, np.float32), _STEPS_AT_ONCE * _STEP
    for block in blocks:
        spare = np.concatenate([spare, block])
        while len(spare) >= size:
            yield spare[:size]
            spare = spare[size:]
    if len(spare):
        yield np.pad(spare, (0, -len(spare) % _STEP))


class _Network:
    def __init__(self) -> None:
        file = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")
        self._weights = weights = load_file(str(file))
        self._window = weights["stft_conv.weight"][0, 0]  # the filter of frequency zero is the window itself
        self._memory = torch.nn.LSTM(128, 128, device="meta")  # so that no random numbers are drawn
        own = {f"{name}_l0": weights[f"lstm_cell.{name}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")}
        self._memory.load_state_dict(own, assign=True)

    @torch.inference_mode()
    def __call__(self, steps: Tensor, state: tuple[Tensor, Tensor] | None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """`steps` is `(steps, samples)`, in order of time."""
        frames = functional.pad(steps, (0, _CONTEXT), "reflect").unfold(1, 256, 128)
        spectra = torch.view_as_real(torch.fft.rfft(frames * self._window)).square_()
        states = (spectra[..., 0] + spectra[..., 1]).sqrt_().mT
        for layer, stride in ("conv1", 1), ("conv2", 2), ("conv3", 2), ("conv4", 1):
            states = functional.conv1d(states, *self._layer(layer), stride, padding=1).relu_()
        states, state = self._memory(states[..., 0], state)
        assert state is not None
        return functional.conv1d(states.relu()[..., None], *self._layer("final_conv")).sigmoid().flatten(), state

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


_network = cache(_Network)
