"""Frames into rows, with the picture side of a CLIP or SigLIP model."""

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from whenabouts.core import devices
from whenabouts.encoders import DEFAULT_FRAME_ENCODER, kernels
from whenabouts.encoders.checkpoint import PREPROCESSORS, TWO_SIDED, Checkpoint
from whenabouts.encoders.interface import Frames
from whenabouts.encoders.tower import Tower, Weights, tokens_per_batch, unit_rows


class _SiglipEnds:
    """What SigLIP does before and after its tower: a learnt query attends over the patches."""

    def __init__(self, weights: Weights) -> None:
        self._positions = weights["embeddings.position_embedding.weight"] + weights["embeddings.patch_embedding.bias"]
        self.width = width = self._positions.shape[1]
        weight, bias = weights["head.attention.in_proj_weight"], weights["head.attention.in_proj_bias"]
        self._query = kernels.linear(weight[:width], bias[:width])(weights["head.probe"])
        self._keys_and_values = kernels.linear(weight[width:], bias[width:])
        self._heads = weights.config["num_attention_heads"]
        self._tower_norm = weights.norm("post_layernorm")
        self._attention_out = weights.linear("head.attention.out_proj")
        self._mlp_norm = weights.norm("head.layernorm")
        self._widen = weights.linear("head.mlp.fc1", activation=weights.config["hidden_act"])
        self._narrow = weights.linear("head.mlp.fc2")

    def start(self, patches: Tensor) -> Tensor:
        return patches + self._positions

    def pool(self, states: Tensor) -> Tensor:
        keys, values = self._keys_and_values(self._tower_norm(states)).chunk(2, dim=2)
        pooled = self._attention_out(kernels.attend(self._query.expand(len(states), 1, -1), keys, values, self._heads))
        return (pooled + self._narrow(self._widen(self._mlp_norm(pooled))))[:, 0]


class _ClipEnds:
    """What CLIP does before and after its tower: a class token gathers the patches."""

    def __init__(self, weights: Weights) -> None:
        self._class_token = weights["embeddings.class_embedding"]
        self._positions = weights["embeddings.position_embedding.weight"]
        self._first_norm = weights.norm("pre_layrnorm")  # so spelt in the checkpoints
        self._last_norm = weights.norm("post_layernorm")
        projection = weights["visual_projection.weight"]
        self._project = kernels.linear(projection, None)
        self.width = len(projection)

    def start(self, patches: Tensor) -> Tensor:
        tokens = torch.cat([self._class_token.expand(len(patches), 1, -1), patches], dim=1)
        return self._first_norm(tokens + self._positions)

    def pool(self, states: Tensor) -> Tensor:
        return self._project(self._last_norm(states[:, 0]))


class PretrainedFrames:
    def __init__(self, name: str) -> None:
        self._checkpoint = checkpoint = Checkpoint(name, TWO_SIDED)
        self._centre_crop = checkpoint.type == "clip"
        document = checkpoint.document(checkpoint.file(*PREPROCESSORS))
        with checkpoint.reading("weights"):
            self._weights = weights = Weights(checkpoint, "vision")
            self.input_size: int = weights.config.get("image_size", 224)
            patch_weight = weights["embeddings.patch_embedding.weight"]  # (width, 3, patch, patch)
            self._patch = patch_weight.shape[3]
            self._embed = kernels.linear(patch_weight.permute(0, 2, 3, 1).flatten(1), None)
            self._ends = _ClipEnds(weights) if checkpoint.type == "clip" else _SiglipEnds(weights)
            # What int8 costs in accuracy differs from model to model, and was measured for the default alone.
            in_int8 = name == DEFAULT_FRAME_ENCODER and devices.prefers_int8(weights.device)
            self._tower = Tower(weights, in_int8=in_int8)
        with checkpoint.reading("preprocessor"):
            preprocessor = document.get("image_processor", document)
            self._resampling = Image.Resampling(preprocessor.get("resample", Image.Resampling.BICUBIC))
            self._mean = 255 * torch.tensor(preprocessor["image_mean"], device=weights.device)
            self._deviation = 255 * torch.tensor(preprocessor["image_std"], device=weights.device)
        self.width = self._ends.width

    def encode(self, frames: Frames) -> NDArray[np.float32]:
        device = self._weights.device
        if devices.has_onednn(device):
            # A frame to a core: its states stay in that core's cache, and no core waits for one that is decoding.
            rows = list(devices.core_pool().map(self._encode, ([frame] for frame in frames)))
        else:
            size = max(1, tokens_per_batch(device) // (self.input_size // self._patch) ** 2)
            rows = [self._encode(frames[first : first + size]) for first in range(0, len(frames), size)]
        return np.concatenate([np.empty((0, self.width), np.float32), *rows])

    @torch.inference_mode()
    def _encode(self, frames: Frames) -> NDArray[np.float32]:
        patches = self._patches(np.stack([self.fit(frame) for frame in frames]))
        with self._checkpoint.reading("weights"):
            return unit_rows(self._ends.pool(self._tower(self._ends.start(self._embed(patches))))).numpy()

    def fit(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        size = self.input_size, self.input_size
        if frame.shape[:2] == size:
            return frame
        scale = ImageOps.fit if self._centre_crop else Image.Image.resize
        return np.asarray(scale(Image.fromarray(frame), size, self._resampling))

    def _patches(self, frames: NDArray[np.uint8]) -> Tensor:
        """`(n, size, size, 3)` bytes into `(n, patches, patch * patch * 3)` standardised values."""
        pixels = (torch.from_numpy(frames).to(self._weights.device) - self._mean) / self._deviation
        squares = self._weights.place(pixels).unfold(1, self._patch, self._patch).unfold(2, self._patch, self._patch)
        return squares.permute(0, 1, 2, 4, 5, 3).flatten(3).flatten(1, 2)
