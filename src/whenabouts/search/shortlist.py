"""Which of a library's windows are worth the model's time: presence, estimated in one pass over the sketches."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import torch

from whenabouts.core.spans import Floats
from whenabouts.data.windows import Window
from whenabouts.encoders import EncodedSentence
from whenabouts.encoders.bank import SentenceBank
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query
from whenabouts.library.catalogue import LibraryFeatures
from whenabouts.library.sketches import BLOCK_ROWS, sketch
from whenabouts.networks.presence import TOKENS, seen_logit
from whenabouts.search.stream import Scope

_WINDOWS_PER_MOMENT, _FEWEST_WINDOWS = 3, 48  # windows overlap by half, so a moment lies in two
_FEWEST_TRAINED = 24  # four trained networks take three times as long over a window
_FEW_WINDOWS = 512  # a search of chosen videos up to this size is not worth sketching the whole library for


class Shortlist:
    def __init__(self, features: LibraryFeatures, model: Model) -> None:
        self._features, self._model = features, model

    def prepare(self) -> None:
        if self._model.bank and len(self._all) > _FEW_WINDOWS:
            _ = self._estimates

    def windows_of(self, video: str) -> list[Window]:
        return self._model.windowing.cut(self._features, video, self._features.duration(video))

    def choose(self, sought: Query | Floats, scope: Scope, top: int | None) -> tuple[list[Window], int]:
        """The windows most likely to hold the `top` best moments, and how many are left.

        All are kept where there are few, or no `top`.
        """
        entries = self._features.entries
        windows = self._all
        if not scope.is_whole_library:
            windows = [window for video in scope.entries if video in entries for window in self.windows_of(video)]
            windows = [window for window in windows if scope.reaches(window.video, window.start, window.end)]
        fewest = _FEWEST_WINDOWS if self._model.settings is None else 0
        size = len(windows) if top is None else max(fewest, _FEWEST_TRAINED, _WINDOWS_PER_MOMENT * top)
        if not self._model.shared_space or len(windows) <= max(2 * size, 0 if scope.is_whole_library else _FEW_WINDOWS):
            chosen, unread = [window for window in windows if _is_in(scope, window)], 0
        else:
            order = np.argsort(-self._estimate(sought))
            if len(scope.entries) < len(entries) or not scope.is_whole_library:
                order = order[[scope.reaches(it.video, it.start, it.end) for it in map(self._all.__getitem__, order)]]
            chosen = list(islice((self._all[index] for index in order if _is_in(scope, self._all[index])), size))
            unread = len(order[size:])
        # In one order however they were chosen, so that ties fall the same way.
        return sorted(chosen, key=lambda window: (entries[window.video].name, window.first)), unread

    def _estimate(self, sought: Query | Floats) -> Floats:
        if not isinstance(sought, Query):
            return self._estimates.likeness(sought)
        logits = self._estimates.presence((sought.subject or sought).levels[-1])
        if sought.unwanted:
            lacking = -np.max([self._estimates.presence(each.levels[-1]) for each in sought.unwanted], axis=0)
            return lacking if sought.is_only_absence else np.minimum(logits, lacking)
        return logits

    @cached_property
    def _all(self) -> list[Window]:
        return [window for video in self._features.entries for window in self.windows_of(video)]

    @cached_property
    def _estimates(self) -> "_Estimates":
        return _Estimates(self._features, self._all, SentenceBank.of(self._model.text_encoder))


def _is_in(scope: Scope, window: Window) -> bool:
    return scope.reaches(window.video, window.start, window.end) and scope.is_current(window.video)


class _Estimates:
    def __init__(self, features: LibraryFeatures, windows: Sequence[Window], bank: SentenceBank) -> None:
        self._bank = bank
        self._shards = sketch(features.library, list(features.entries.values()), bank)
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

    def presence(self, sentence: EncodedSentence) -> Floats:
        """For each window, about the logit of `untrained_presence`; a block stands in for the single row too."""
        blocks = self._similarity(self._bank.centred(torch.from_numpy(sentence.sentence))) / self._spreads
        lasting = np.convolve(blocks, np.full(3, 1 / 3, np.float32))[1:-1]
        peak = (2 * self._over_windows(np.maximum, blocks) + self._over_windows(np.maximum, lasting)) / 3
        return seen_logit(peak, math.log(np.clip(len(sentence.tokens), *TOKENS)))

    def likeness(self, row: Floats) -> Floats:
        """For each window, the cosine of its block most like `row`."""
        return self._over_windows(np.maximum, self._similarity(torch.from_numpy(row)))

    def _similarity(self, vector: torch.Tensor) -> Floats:
        return torch.cat([shard.blocks @ vector.half() for shard in self._shards]).float().numpy()

    def _over_windows(self, operation: np.ufunc, blocks: Floats) -> Floats:
        # `reduceat` works between neighbouring bounds, so every other result is a window. The last needs a spare block.
        result = np.empty(len(self._order), np.float32)
        result[self._order] = operation.reduceat(np.pad(blocks, (0, 1)), self._bounds)[::2]
        return result
