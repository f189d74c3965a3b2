"""One frozen transformer for SigLIP, CLIP and BERT, read straight from their safetensors.

Importing transformers' own classes takes longer than a whole search may, and they leave the fast kernels unused.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from whenabouts.core import devices
from whenabouts.encoders import int8, kernels
from whenabouts.encoders.checkpoint import Checkpoint
from whenabouts.encoders.kernels import Layer

# A config.json may leave out whatever equals these.
_CONFIG_DEFAULTS: dict[str, dict[str, Any]] = {
    "bert": {"hidden_act": "gelu", "layer_norm_eps": 1e-12},
    "clip": {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5},
    "siglip": {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6},
    "whisper": {"layer_norm_eps": 1e-5},
}


@dataclass(frozen=True)
class _Layout:
    """What a family calls the parts of a block."""

    blocks: str
    projections: tuple[str, str, str]
    attention_out: str
    attention_norm: str
    widen: str
    narrow: str
    mlp_norm: str


_BERT = _Layout(
    blocks="encoder.layer",
    projections=("attention.self.query", "attention.self.key", "attention.self.value"),
    attention_out="attention.output.dense",
    attention_norm="attention.output.LayerNorm",
    widen="intermediate.dense",
    narrow="output.dense",
    mlp_norm="output.LayerNorm",
)
_CLIP = _Layout(
    blocks="encoder.layers",
    projections=("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    attention_out="self_attn.out_proj",
    attention_norm="layer_norm1",
    widen="mlp.fc1",
    narrow="mlp.fc2",
    mlp_norm="layer_norm2",
)


class Weights:
    """Makes layers from one side ("text", "vision", or None for BERT) of a checkpoint."""

    def __init__(self, checkpoint: Checkpoint, side: str | None) -> None:
        self.device = devices.device()
        self.dtype = devices.fast_dtype(self.device)
        self.type = checkpoint.type
        self.prefix = f"{side}_model." if side else ""
        given = checkpoint.config
        if side:
            given = given.get(f"{side}_config_dict") or given.get(f"{side}_config") or {}
        heads = 8 if (self.type, side) == ("clip", "text") else 12
        sizes: dict[str, Any] = {"num_hidden_layers": 12, "num_attention_heads": heads}
        self.config = sizes | _CONFIG_DEFAULTS[self.type] | given
        files = [safe_open(path, "pt") for path in checkpoint.weight_files]
        self._homes = {_usual_name(key): (file, key) for file in files for key in file.keys()}  # noqa: SIM118

    def mapped(self, name: str) -> Tensor:
        """A tensor as it lies in the file, of which only the pages that are touched get read."""
        file, key = self._homes.get(self.prefix + name) or self._homes[name]
        return file.get_tensor(key)

    def place(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype)

    def __getitem__(self, name: str) -> Tensor:
        return self.place(self.mapped(name))

    def linear(self, *names: str, activation: str | None = None, in_int8: bool = False) -> Layer:
        """One layer whose output is those of all the layers named, side by side."""
        weight, bias = (torch.cat([self[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
        return int8.linear(weight, bias, activation) if in_int8 else kernels.linear(weight, bias, activation)

    def norm(self, name: str) -> Layer:
        weight, bias, epsilon = self[f"{name}.weight"], self[f"{name}.bias"], self.config["layer_norm_eps"]
        return lambda states: functional.layer_norm(states, weight.shape, weight, bias, epsilon)


def _usual_name(key: str) -> str:
    """BERT checkpoints from before 2020 have a prefix, and TensorFlow's names for a norm's parts."""
    return key.removeprefix("bert.").replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


class _Block:
    def __init__(self, weights: Weights, index: int, causal: bool, in_int8: bool) -> None:
        self._norm_first = weights.type != "bert"
        layout = _CLIP if self._norm_first else _BERT
        block = f"{layout.blocks}.{index}"
        self._heads, self._causal = weights.config["num_attention_heads"], causal
        linear = partial(weights.linear, in_int8=in_int8)
        self._project = linear(*(f"{block}.{part}" for part in layout.projections))
        self._attention_out = linear(f"{block}.{layout.attention_out}")
        self._attention_norm = weights.norm(f"{block}.{layout.attention_norm}")
        self._widen = linear(f"{block}.{layout.widen}", activation=weights.config["hidden_act"])
        self._narrow = linear(f"{block}.{layout.narrow}")
        self._mlp_norm = weights.norm(f"{block}.{layout.mlp_norm}")

    def _attention(self, states: Tensor) -> Tensor:
        queries, keys, values = self._project(states).chunk(3, dim=2)
        return self._attention_out(kernels.attend(queries, keys, values, self._heads, self._causal))

    def _mlp(self, states: Tensor) -> Tensor:
        return self._narrow(self._widen(states))

    def __call__(self, states: Tensor) -> Tensor:
        if self._norm_first:
            states = self._attention(self._attention_norm(states)).add_(states)
            return self._mlp(self._mlp_norm(states)).add_(states)
        states = self._attention_norm(self._attention(states).add_(states))
        return self._mlp_norm(self._mlp(states).add_(states))


class Tower:
    """Maps `(batch, tokens, width)` to the same shape. Nothing is masked: a batch holds sequences of one length."""

    def __init__(self, weights: Weights, *, causal: bool = False, in_int8: bool = False) -> None:
        self._blocks = [_Block(weights, index, causal, in_int8) for index in range(weights.config["num_hidden_layers"])]

    def __call__(self, states: Tensor) -> Tensor:
        for block in self._blocks:
            states = block(states)
        return states


def tokens_per_batch(device: torch.device) -> int:
    """A processor is fastest while a batch's states stay in its cache; a GPU wants enough to fill it."""
    return 800 if device.type == "cpu" else 32_000


def unit_rows(vectors: Tensor) -> Tensor:
    rows = functional.normalize(vectors.float(), dim=1).cpu()
    if not rows.isfinite().all():
        raise ValueError("they give numbers that are not finite")
    return rows
