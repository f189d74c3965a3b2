import av
import numpy as np
import pytest
import torch

from whenabouts.core import devices
from whenabouts.encoders import DEFAULT_FRAME_ENCODER
from whenabouts.encoders.frames import PretrainedFrames


@pytest.mark.skipif(not devices.has_onednn(devices.device()), reason="int8 is for x86 processors")
def test_int8_keeps_the_default_models_vectors(shared_data, monkeypatch):
    frames = [np.zeros((224, 224, 3), np.uint8)]
    for path in sorted(shared_data.glob("videos/*/*.mp4"))[::4]:
        with av.open(path) as video:
            frames.append(next(video.decode(video=0)).to_ndarray(format="rgb24"))
    monkeypatch.setattr(devices, "fast_dtype", lambda _: torch.float32)
    rounded = PretrainedFrames(DEFAULT_FRAME_ENCODER).encode(frames)
    monkeypatch.setattr(devices, "prefers_int8", lambda _: False)
    exact = PretrainedFrames(DEFAULT_FRAME_ENCODER).encode(frames)

    assert not np.array_equal(rounded, exact)
    assert (rounded * exact).sum(1).min() > 0.995
