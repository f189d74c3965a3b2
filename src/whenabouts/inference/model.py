"""A localiser, trained or training-free: from sentences and features to moments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from whenabouts import encoders
from whenabouts.core import devices
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Floats, ScoredSpan, Span, suppress
from whenabouts.core.storage import StrPath
from whenabouts.data.batch import Batch, make_batch
from whenabouts.data.windows import FEWEST_STEPS, Window, Windowing
from whenabouts.encoders import EncodedSentence
from whenabouts.inference import decoder
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource, Recipe
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.networks.presence import Background, presence
from whenabouts.networks.seam import Scores
from whenabouts.networks.training_free import TrainingFree

if TYPE_CHECKING:
    from whenabouts.settings.training import Settings

QUERIES_PER_PASS = 64
TRAINING_FREE_WINDOW_SECONDS = 128
SMALL_WEIGHTS = 3e6
RATE_TOLERANCE = 0.02
# Occurrences in one window share its probability, so a rival's share is tempered to keep it in sight.
RIVAL_TEMPERING = 0.3


@dataclass(frozen=True)
class Ask:
    query: str | EncodedSentence
    video: str
    duration: float
    within: Span | None = None
    """Look only at this stretch of the video."""

    @staticmethod
    def about(label: Label) -> Ask:
        return Ask(label.query, label.video, label.duration or 0.0)


@dataclass(frozen=True)
class Located:
    moments: list[ScoredSpan]
    """Best first. Scores are in 0..1 and compare across videos."""
    relevance: Floats
    """In 0..1, for each row of the video, or of the stretch asked about."""
    match: Floats
    """Likewise, but with no leaning towards the likeliest moment, so that equal occurrences are equal in it."""


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    """Of the features that it reads."""
    text_encoder: str
    networks: Sequence[nn.Module]
    """Their scores are averaged."""
    windowing: Windowing
    settings: Settings | None = None
    """None where it was not trained."""
    seed: int = 0
    sharpness: float = 1.0
    """Scales the logits into probabilities that held-out labels bore out."""
    text_width: int = 0
    sentences: dict[tuple[str, str], EncodedSentence] | None = field(default=None, repr=False)
    """Where given, sentences are encoded once and kept here, by encoder and text."""
    row_statistics: RowStatistics | None = field(default=None, repr=False)
    """Of the features that it was trained on, where those name no encoder."""

    @staticmethod
    def training_free(recipe: Recipe) -> Model:
        if recipe.encoder is None:
            raise WhenaboutsError(
                "these features name no encoder that reads sentences too, so they need a trained model: "
                f"give {setting('model')}, or {setting('encoder')} if they do share a space with one"
            )
        steps = max(FEWEST_STEPS, round(TRAINING_FREE_WINDOW_SECONDS / max(1, recipe.seconds_per_row or 1)))
        return Model(recipe, recipe.encoder, [TrainingFree()], Windowing(1.0, steps))

    @staticmethod
    def load(path: StrPath) -> Model:
        from whenabouts.inference.folder import load_model

        return load_model(Path(path))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        from whenabouts.inference.folder import check_vacant, save_model

        check_vacant(Path(path), overwrite)
        save_model(self, Path(path))

    @property
    def shared_space(self) -> bool:
        return self.recipe.encoder == self.text_encoder

    @property
    def is_small(self) -> bool:
        return sum(weight.numel() for weight in self.networks[0].parameters()) <= SMALL_WEIGHTS

    @property
    def depth(self) -> int:
        """How many levels of a sentence the networks read."""
        return len(self.settings.levels.texts) if self.settings and self.settings.hierarchy else 1

    def check(self, recipe: Recipe) -> None:
        """Refuse features that were not made as the model's own were."""
        rates = self.recipe.seconds_per_row, recipe.seconds_per_row
        same_rate = rates[0] is None or rates[1] is None or abs(rates[0] / rates[1] - 1) <= RATE_TOLERANCE
        if (recipe.width, recipe.encoder) != (self.recipe.width, self.recipe.encoder) or not same_rate:
            raise WhenaboutsError(
                f"the model was trained on {_describe(self.recipe)}, but these are {_describe(recipe)}; "
                "give it features of its own kind, or train a model on these"
            )

    def check_rows(self, features: FeatureSource, videos: Sequence[str]) -> None:
        """`check`, and refuse rows that are plainly another extractor's. It reads a sample, so call it once."""
        self.check(features.recipe)
        if self.row_statistics and (difference := self.row_statistics.difference(features, videos)):
            raise WhenaboutsError(
                f"these features come from another extractor than the model was trained on: {difference}; "
                "give it features of its own kind, or train a model on these"
            )

    def level_texts(self, sentences: Sequence[str]) -> list[tuple[str, ...]]:
        """What each level of the network reads of each sentence, coarsest first."""
        if self.settings is None or not self.settings.hierarchy:
            return [(sentence,) for sentence in sentences]
        from whenabouts.text.levels import level_texts

        return level_texts(sentences, self.settings.levels.texts)

    def encode(self, queries: Sequence[str | EncodedSentence]) -> list[tuple[EncodedSentence, ...]]:
        """Each query at each level. One that comes encoded, as a picture does, stands for all its levels."""
        sentences = list({query: None for query in queries if isinstance(query, str)})
        levels = dict(zip(sentences, self.level_texts(sentences), strict=True))
        known, encoder = {} if self.sentences is None else self.sentences, self.text_encoder
        if new := list({text: None for each in levels.values() for text in each if (encoder, text) not in known}):
            known.update(
                zip([(encoder, text) for text in new], encoders.text_encoder(encoder).encode(new), strict=True)
            )
        return [
            tuple(known[encoder, text] for text in levels[query]) if isinstance(query, str) else (query,) * self.depth
            for query in queries
        ]

    def locate(self, features: FeatureSource, asks: Sequence[Ask], top: int = 10) -> list[Located]:
        self.check(features.recipe)
        return self.locate_encoded(features, asks, self.encode([ask.query for ask in asks]), top)

    @torch.inference_mode()
    def locate_encoded(
        self, features: FeatureSource, asks: Sequence[Ask], texts: Sequence[Sequence[EncodedSentence]], top: int = 10
    ) -> list[Located]:
        """`locate`, for asks whose queries `encode` has already turned into `texts`."""
        cuts = [self.windowing.cut(features, ask.video, ask.duration, ask.within) for ask in asks]
        gatherings = [_Gathering(windows) for windows in cuts]
        suppression = self.settings.suppression if self.settings else 0.5
        per_pass = (self.settings and self.settings.queries_per_pass) or QUERIES_PER_PASS
        for pairs in _passes(cuts, per_pass):
            windows = {window: index for index, window in enumerate(dict.fromkeys(window for window, _ in pairs))}
            rows, places = [window.read(features) for window in windows], [windows[window] for window, _ in pairs]
            batch = make_batch(list(windows), rows, places, [texts[ask] for _, ask in pairs], devices.device())
            scores = self.score(batch)
            worth = self.worth(scores)
            picks = decoder.pick(scores, worth, top, suppression)
            here = self.presence(batch, scores).sigmoid()[:, None]
            chances = here * (picks.worth / picks.worth[:, :1].clamp(min=1e-12)).clamp(min=0) ** RIVAL_TEMPERING
            relevance = decoder.row_relevance(scores, batch, self._beliefs(scores))
            curves = torch.stack([relevance, relevance if scores.relevance is None else scores.relevance.sigmoid()], 1)
            results = (each.cpu().numpy() for each in (picks.spans, chances, picks.worth >= 0, curves))
            for (window, ask), spans, chance, real, curve in zip(pairs, *results, strict=True):
                gatherings[ask].add(window, spans[real], chance[real], curve)
        return [gathering.located(top, suppression) for gathering in gatherings]

    def score(self, batch: Batch, pooled: bool = True) -> Scores:
        """The networks' average: of the hierarchy's levels together if `pooled`, else of its last."""
        with self.autocast():
            each = [network(batch) for network in self.networks]
        if pooled and self.settings and self.settings.hierarchy:
            from whenabouts.networks.hierarchy import pool_levels

            each = [pool_levels(scores, self.settings.levels.pooling) for scores in each]
        return decoder.average([scores.in_float32() for scores in each], as_probabilities=self._scores_are_ious)

    def worth(self, scores: Scores) -> Tensor:
        """`(queries, candidates)`: how good an answer each candidate is expected to be, in 0..1."""
        beliefs = self._beliefs(scores)
        return beliefs if self._scores_are_ious else decoder.expected_credit(scores, beliefs)

    def presence(self, batch: Batch, scores: Scores) -> Tensor:
        """The logit that each query happens in its window at all."""
        if self.shared_space:
            untrained = untrained_presence(batch, self.text_encoder)
            return untrained if scores.presence is None else untrained + scores.presence
        return scores.logits.masked_fill(~scores.mask, -1e4).amax(1) if scores.presence is None else scores.presence

    def autocast(self) -> torch.autocast:
        device = devices.device()
        # On a CPU a small network spends more on converting than bfloat16 saves.
        gains = device.type == "cuda" or not self.is_small
        wanted = self.settings is not None and self.settings.precision == "auto" and gains
        return torch.autocast(device.type, torch.bfloat16, wanted and devices.fast_dtype(device) == torch.bfloat16)

    def only(self, member: int) -> Model:
        return replace(self, networks=[self.networks[member]])

    def _beliefs(self, scores: Scores) -> Tensor:
        if self._scores_are_ious:
            return scores.logits.sigmoid()
        return decoder.log_probabilities(scores, self.sharpness).exp()

    @property
    def _scores_are_ious(self) -> bool:
        return self.settings is not None and self.settings.objective == "iou"


@lru_cache(maxsize=1)  # in training, every network asks about the same batch in turn
def untrained_presence(batch: Batch, encoder: str) -> Tensor:
    return presence(batch.rows, batch.row_counts, batch.video_of_query, batch.text.sentence, Background.of(encoder))


def _describe(recipe: Recipe) -> str:
    rate = f", one every {recipe.seconds_per_row:g} s" if recipe.seconds_per_row else ""
    return f"rows {recipe.width} wide from {recipe.encoder or 'an unnamed encoder'}{rate}"


def _passes(cuts: Sequence[Sequence[Window]], size: int) -> Iterator[list[tuple[Window, int]]]:
    """(window, ask) pairs, with the asks of a window together and windows of like length in one pass."""
    asks_of: dict[Window, list[int]] = defaultdict(list)
    for ask, windows in enumerate(cuts):
        for window in windows:
            asks_of[window].append(ask)
    pairs = [(window, ask) for window in sorted(asks_of, key=lambda window: window.steps) for ask in asks_of[window]]
    return (pairs[first : first + size] for first in range(0, len(pairs), size))


class _Gathering:
    """One ask's answers, window by window."""

    def __init__(self, windows: Sequence[Window]) -> None:
        self.first, self.last = windows[0].first, windows[-1].last
        self.found: list[Floats] = []
        self.curves = np.zeros((2, self.last - self.first), np.float32)
        self.weight = np.zeros_like(self.curves[0])

    def add(self, window: Window, spans: Floats, chances: Floats, curves: Floats) -> None:
        spans = (spans.astype(float) + window.start).clip(window.start, window.end)
        discounts = window.cut_off_discount(spans, window.first > self.first, window.last < self.last)
        found = np.column_stack([spans, discounts * chances])
        self.found.append(found[spans[:, 1] > spans[:, 0]])
        count, offset = window.last - window.first, window.first - self.first
        fade = np.bartlett(count + 2)[1:-1]
        self.curves[:, offset : offset + count] += fade * curves.repeat(window.pooled, axis=1)[:, :count]
        self.weight[offset : offset + count] += fade

    def located(self, top: int, suppression: float) -> Located:
        found = np.concatenate(self.found)
        if len(self.found) > 1:
            found = found[suppress(found[:, :2], found[:, 2], suppression, top)]
        return Located(list(map(ScoredSpan._make, found.tolist())), *self.curves / self.weight)
