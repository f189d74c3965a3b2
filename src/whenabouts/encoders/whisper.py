"""Whisper's network (Radford et al. 2022), read straight from its safetensors and run on the fast kernels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from whenabouts.core import devices
from whenabouts.encoders import int8, kernels
from whenabouts.encoders.checkpoint import Checkpoint
from whenabouts.encoders.kernels import Layer
from whenabouts.encoders.tower import Weights
from whenabouts.encoders.voice import SAMPLE_RATE, Samples

HEARD_SAMPLES = 30 * SAMPLE_RATE
FRAME_SAMPLES = 320  # for each of the encoder's states
_FOURIER_SAMPLES = 400


class _Layers:
    """Makes the parts of one block."""

    def __init__(self, weights: Weights, block: str, in_int8: bool = False) -> None:
        self._weights, self._block, self._linear = weights, block, int8.linear if in_int8 else kernels.linear

    def linear(self, *names: str, activation: str | None = None) -> Layer:
        """Those named, side by side. Whisper's keys have no bias."""
        matrices = [self._weights[f"{self._block}.{name}.weight"] for name in names]
        biases = [
            matrix.new_zeros(len(matrix)) if name.endswith("k_proj") else self._weights[f"{self._block}.{name}.bias"]
            for name, matrix in zip(names, matrices, strict=True)
        ]
        return self._linear(torch.cat(matrices), torch.cat(biases), activation)

    def norm(self, name: str) -> Layer:
        return self._weights.norm(f"{self._block}.{name}")


class _Block:
    def __init__(self, layers: _Layers, heads: int) -> None:
        self.heads = heads
        self._attention_norm, self._mlp_norm = layers.norm("self_attn_layer_norm"), layers.norm("final_layer_norm")
        self._project = layers.linear("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
        self._attention_out = layers.linear("self_attn.out_proj")
        self._widen, self._narrow = layers.linear("fc1", activation="gelu"), layers.linear("fc2")

    def _mlp(self, states: Tensor) -> Tensor:
        return self._narrow(self._widen(self._mlp_norm(states))).add_(states)


class _EncoderBlock(_Block):
    def __call__(self, states: Tensor) -> Tensor:
        parts = self._project(self._attention_norm(states)).chunk(3 * self.heads, dim=2)
        # A head at a time, so that its 1,500 by 1,500 weights stay in the processor's cache.
        own = (parts[head :: self.heads] for head in range(self.heads))
        mixed = [kernels.attend(queries, keys, values, heads=1) for queries, keys, values in own]
        return self._mlp(self._attention_out(torch.cat(mixed, dim=2)).add_(states))


@dataclass
class Memory:
    """What one block of the decoder attends to. Each is keys and values: `(2, batch, heads, length, head width)`."""

    heard: Tensor
    said: Tensor

    def of(self, kept: Tensor) -> "Memory":
        return Memory(self.heard.index_select(1, kept), self.said.index_select(1, kept))


class _DecoderBlock(_Block):
    def __init__(self, layers: _Layers, heads: int) -> None:
        super().__init__(layers, heads)
        self._listening_norm, self._ask = layers.norm("encoder_attn_layer_norm"), layers.linear("encoder_attn.q_proj")
        self._answer = layers.linear("encoder_attn.k_proj", "encoder_attn.v_proj")
        self._listening_out = layers.linear("encoder_attn.out_proj")

    def memory(self, encoded: Sequence[Tensor], longest: int) -> Memory:
        answers = [self._answer(states)[0].unflatten(1, (2, self.heads, -1)).permute(1, 2, 0, 3) for states in encoded]
        heard = torch.stack(answers, dim=1).contiguous()
        return Memory(heard, heard.new_empty(*heard.shape[:3], longest, heard.shape[4]))

    def __call__(self, states: Tensor, memory: Memory, position: int) -> tuple[Tensor, Tensor]:
        """For `(batch, width)` at one position: the new states, and what each head asked of the sound."""
        batch = len(states)
        parts = self._project(self._attention_norm(states)).view(batch, 3, self.heads, 1, -1).transpose(0, 1)
        memory.said[:, :, :, position : position + 1] = parts[1:]
        mixed = functional.scaled_dot_product_attention(parts[0], *memory.said[:, :, :, : position + 1])
        states = self._attention_out(mixed.flatten(1)).add_(states)
        queries = self._ask(self._listening_norm(states)).view(batch, self.heads, 1, -1)
        # For one query and many keys, two plain products take a fifth of the fused kernel's time.
        mixed = ((queries * queries.shape[3] ** -0.5) @ memory.heard[0].mT).softmax(3) @ memory.heard[1]
        return self._mlp(self._listening_out(mixed.flatten(1)).add_(states)), queries[:, :, 0]


class Whisper:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._weights = weights = Weights(checkpoint, None)
        config, self.device = checkpoint.config, weights.device
        self._filters = _mel_filters(config["num_mel_bins"])
        self._convolutions = [
            (weights[f"model.encoder.conv{number}.weight"], weights[f"model.encoder.conv{number}.bias"], number)
            for number in (1, 2)  # each one's number is its stride too
        ]
        in_int8 = devices.prefers_int8(self.device) and config["d_model"] % 64 == 0
        self._encoder = [
            _EncoderBlock(_Layers(weights, f"model.encoder.layers.{index}", in_int8), config["encoder_attention_heads"])
            for index in range(config["encoder_layers"])
        ]
        self._decoder = [
            _DecoderBlock(_Layers(weights, f"model.decoder.layers.{index}"), config["decoder_attention_heads"])
            for index in range(config["decoder_layers"])
        ]
        self._frame_positions = weights["model.encoder.embed_positions.weight"]
        self._token_positions = weights["model.decoder.embed_positions.weight"]
        self._encoder_norm, self._decoder_norm = (weights.norm(f"model.{s}.layer_norm") for s in ("encoder", "decoder"))
        self._table = weights["model.decoder.embed_tokens.weight"]
        self._logits = kernels.linear(self._table, None)
        self.vocabulary_size = len(self._table)

    def listen(self, sounds: Sequence[Samples], longest: int) -> list[Memory]:
        """The memory of each block of the decoder, with room for `longest` tokens for each sound."""
        encoded = [self._encode(samples) for samples in sounds]
        return [block.memory(encoded, longest) for block in self._decoder]

    def step(self, tokens: Tensor, memories: Sequence[Memory], position: int) -> tuple[Tensor, Tensor]:
        """The logits of the next tokens, and the queries to the sound: `(batch, blocks, heads, head width)`."""
        states, asked = self._table[tokens] + self._token_positions[position], []
        for block, memory in zip(self._decoder, memories, strict=True):
            states, queries = block(states, memory, position)
            asked.append(queries)
        return self._logits(self._decoder_norm(states)).float(), torch.stack(asked, dim=1)

    def _encode(self, samples: Samples) -> Tensor:
        states = self._weights.place(self._log_mel(samples))[None]
        for weight, bias, stride in self._convolutions:
            states = functional.gelu(functional.conv1d(states, weight, bias, stride, padding=1))
        states = states.mT.contiguous() + self._frame_positions
        for block in self._encoder:
            states = block(states)
        return self._encoder_norm(states)

    def _log_mel(self, samples: Samples) -> Tensor:
        padded = functional.pad(torch.from_numpy(samples), (0, HEARD_SAMPLES - len(samples)))
        window = torch.hann_window(_FOURIER_SAMPLES)
        spectra = torch.stft(padded, _FOURIER_SAMPLES, FRAME_SAMPLES // 2, window=window, return_complex=True)[:, :-1]
        levels = (self._filters @ (spectra.real.square() + spectra.imag.square())).clamp_(min=1e-10).log10_()
        return (levels.clamp_(min=levels.max() - 8) + 4) / 4


def _mel_filters(count: int) -> Tensor:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mels) and logarithmic above."""
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / growth, count + 2)
    hertz = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(growth * (mels - 15)))
    bins = np.fft.rfftfreq(_FOURIER_SAMPLES, 1 / SAMPLE_RATE)
    corners = np.lib.stride_tricks.sliding_window_view(hertz, 3)
    filters = [np.interp(bins, three, [0, 2 / (three[2] - three[0]), 0]) for three in corners]
    return torch.tensor(np.array(filters), dtype=torch.float32)
