"""Frames into rows, with the picture side of a CLIP or SigLIP model."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional


class PretrainedFrames:
    def __init__(self, name: str) -> None:
        from transformers import AutoModel

        self._model = AutoModel.from_pretrained(name, local_files_only=True).eval()
        self.width: int = self._model.config.vision_config.hidden_size
        self.input_size: int = self._model.config.vision_config.image_size
        self.centre_crop = False

    @torch.inference_mode()
    def encode(self, frames: NDArray[np.uint8]) -> NDArray[np.float32]:
        pixels = torch.tensor(frames).permute(0, 3, 1, 2).float()
        pixels = functional.interpolate(pixels, self.input_size, mode="bilinear", antialias=True) / 127.5 - 1
        return functional.normalize(self._model.vision_model(pixels).pooler_output).numpy()
