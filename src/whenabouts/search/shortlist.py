"""Which of a library's windows are worth the model's time: presence, estimated in one pass over the sketches."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from whenabouts.core.spans import Floats
from whenabouts.data.windows import Window
from whenabouts.library.catalogue import LibraryFeatures
from whenabouts.library.sketches import BLOCK_ROWS, sketch
from whenabouts.networks.presence import CONTEXT_WEIGHT, Background


class Shortlist:
    def __init__(self, features: LibraryFeatures, windows: Sequence[Window], background: Background) -> None:
        self._background = background
        self._shards = sketch(features.library, list(features.entries.values()), background)
        self._spreads = torch.cat([shard.spreads for shard in self._shards]).numpy()
        first_block: dict[str, int] = {}
        offset = 0
        for shard in self._shards:
            first_block |= {content: offset + first for content, (first, _) in shard.places.items()}
            offset += len(shard.blocks)
        offsets = np.array([first_block[features.entries[window.video].content] for window in windows])
        firsts = offsets + np.array([window.first for window in windows]) // BLOCK_ROWS
        lasts = offsets - np.array([-window.last for window in windows]) // BLOCK_ROWS
        self._order = np.argsort(firsts, kind="stable")
        self._bounds = np.column_stack([firsts, lasts])[self._order].ravel()
        self._lengths = lasts - firsts

    def presence(self, sentence: NDArray[np.float32]) -> Floats:
        """For each window, `presence` up to a shift and a scale; a block stands in for the single row too."""
        blocks = self._similarity(self._background.probes(torch.from_numpy(sentence))) / self._spreads
        lasting = np.convolve(blocks, np.full(3, 1 / 3, np.float32))[1:-1]
        peak = (2 * self._over_windows(np.maximum, blocks) + self._over_windows(np.maximum, lasting)) / 3
        return peak + CONTEXT_WEIGHT * self._over_windows(np.add, blocks) / self._lengths

    def likeness(self, row: NDArray[np.float32]) -> Floats:
        """For each window, the cosine of its block most like `row`."""
        return self._over_windows(np.maximum, self._similarity(torch.from_numpy(row)))

    def _similarity(self, vector: torch.Tensor) -> Floats:
        return torch.cat([shard.blocks @ vector.half() for shard in self._shards]).float().numpy()

    def _over_windows(self, operation: np.ufunc, blocks: Floats) -> Floats:
        # `reduceat` works between neighbouring bounds, so every other result is a window. The last needs a spare block.
        result = np.empty(len(self._order), np.float32)
        result[self._order] = operation.reduceat(np.pad(blocks, (0, 1)), self._bounds)[::2]
        return result
