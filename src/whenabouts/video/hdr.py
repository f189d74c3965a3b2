"""High dynamic range, as phones record it, in the ordinary colours that encoders know."""

from functools import cache

import numpy as np
from PIL.ImageFilter import Color3DLUT

from whenabouts.core.spans import Floats

PQ, HLG = 16, 18
"""The two transfer curves of ITU-R BT.2100, by their numbers in a video's header."""

_GRID = 33
_WHITE_NITS = 203
_KNEE = 0.6
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def tone_map(curve: int) -> Color3DLUT:
    """A Pillow filter for RGB pixels that were stored with `curve`."""
    signal = np.indices([_GRID] * 3).reshape(3, -1)[::-1].T / (_GRID - 1)
    nits = _pq_nits(signal) if curve == PQ else _hlg_nits(signal)
    light = (nits / _WHITE_NITS @ _BT2020_TO_BT709.T).clip(min=0)
    light = light.clip(max=_KNEE) + (1 - _KNEE) * np.tanh((light - _KNEE).clip(min=0) / (1 - _KNEE))
    return Color3DLUT(_GRID, (light ** (1 / 2.4)).astype(np.float32))


def _pq_nits(signal: Floats) -> Floats:
    root = signal ** (1 / 78.84375)
    return 10_000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: Floats) -> Floats:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ _LUMINANCE)[:, None] ** 0.2
