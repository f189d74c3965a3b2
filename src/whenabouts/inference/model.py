"""A model, trained or training-free: its networks, and what they read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from whenabouts import encoders
from whenabouts.core import devices
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath
from whenabouts.data.batch import Batch
from whenabouts.data.options import Source
from whenabouts.data.windows import FEWEST_STEPS, Windowing
from whenabouts.encoders.bank import SentenceBank
from whenabouts.encoders.interface import TextEncoder
from whenabouts.inference.decoder import Beliefs
from whenabouts.inference.taught import Taught
from whenabouts.library.recipe import FeatureSource, Recipe
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.networks.presence import untrained_presence
from whenabouts.networks.seam import Scores, average
from whenabouts.networks.training_free import TrainingFree

if TYPE_CHECKING:
    from whenabouts.settings.training import Settings

TRAINING_FREE_WINDOW_SECONDS = 128
SMALL_WEIGHTS = 3e6
RATE_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` makes, and `find`, `predict` and `Searcher` take. Get one from `train` or `Model.load`."""

    recipe: Recipe
    """Of the features that it reads."""
    text_encoder: str
    """The name of the model that reads its sentences."""
    networks: Sequence[nn.Module]
    """Their scores are averaged."""
    windowing: Windowing
    """How it cuts a long video into windows."""
    settings: Settings | None = None
    """None where it was not trained."""
    seed: int = 0
    """That of its training."""
    sharpness: float = 1.0
    """Scales the logits into probabilities that held-out labels bore out."""
    text_width: int = 0
    """The width of the sentence vectors that it was trained on."""
    text_pooling: str | None = None
    """That of the sentence vectors which it was trained on. None stands for the text encoder's own."""
    row_statistics: RowStatistics | None = field(default=None, repr=False)
    """Of the features that it was trained on, where those name no encoder."""
    taught: Taught | None = field(default=None, repr=False)
    """The classes that it answers from their examples."""
    known_sentences: Tensor | None = field(default=None, repr=False)
    """A sample of those that its networks learnt from. None lets the networks answer every sentence."""
    least_likeness: float = 0.0
    """To one of those, below which a sentence gets the answer that it had with no training."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The queries that it was taught by examples, which `detect` looks for."""
        return self.taught.names if self.taught else ()

    @staticmethod
    def training_free(recipe: Recipe) -> Model:
        if recipe.encoder is None:
            raise WhenaboutsError(
                "these features name no encoder that reads sentences too, so they need a trained model: "
                f"give {setting('model')}, or if they do share a space, index or read them with {setting('encoder')}"
            )
        recipe.check_width()
        steps = max(FEWEST_STEPS, round(TRAINING_FREE_WINDOW_SECONDS / max(1, recipe.seconds_per_row or 1)))
        return Model(recipe, recipe.encoder, [TrainingFree()], Windowing(1.0, steps))

    @staticmethod
    def load(path: StrPath, *, backbone: str | None = None) -> Model:
        """Read a model once, for many calls.

        Args:
            path: The folder that `train` wrote.
            backbone: The `module:Class` that the folder may import, if it was trained with such a backbone.
                `WHENABOUTS_BACKBONES` can list them too, with commas between.

        Returns:
            The model, on the device in use.

        Raises:
            WhenaboutsError: The folder is no model, is damaged or newer, or names code that was not allowed.
        """
        from whenabouts.inference.folder import read_folder

        return Model(**read_folder(Path(path), backbone))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the model to a folder, whole or not at all.

        Args:
            path: The folder.
            overwrite: Replace a model that is already there.

        Raises:
            WhenaboutsError: The model is not trained, or the folder is taken or cannot be written.
        """
        from whenabouts.inference.folder import check_vacant, write_folder

        if self.settings is None:
            raise WhenaboutsError("the training-free model has nothing to save")
        check_vacant(Path(path), overwrite)
        write_folder(Path(path), self)

    @property
    def shared_space(self) -> bool:
        return self.recipe.encoder == self.text_encoder

    @property
    def bank(self) -> SentenceBank | None:
        return SentenceBank.of(self.text_encoder) if self.shared_space else None

    @property
    def sentence_reader(self) -> TextEncoder:
        encoder = encoders.text_encoder(self.text_encoder)
        return encoder.pooled_by(self.text_pooling or encoder.pooling)

    @property
    def is_small(self) -> bool:
        return sum(weight.numel() for weight in self.networks[0].parameters()) <= SMALL_WEIGHTS

    @property
    def depth(self) -> int:
        """How many levels of a sentence the networks read."""
        return len(self.settings.levels.texts) if self.settings and self.settings.hierarchy else 1

    @property
    def suppression(self) -> float:
        return self.settings.suppression if self.settings else 0.5

    def check(self, recipe: Recipe) -> None:
        """Refuse features that were not made as the model's own were."""
        rates = self.recipe.seconds_per_row, recipe.seconds_per_row
        same_rate = rates[0] is None or rates[1] is None or abs(rates[0] / rates[1] - 1) <= RATE_TOLERANCE
        if (recipe.width, recipe.encoder) != (self.recipe.width, self.recipe.encoder) or not same_rate:
            raise WhenaboutsError(
                f"the model was trained on {_describe(self.recipe)}, but these are {_describe(recipe)}; "
                "give it features of its own kind, or train a model on these"
            )

    def encoder_for_videos(self, asked_for: StrPath | None) -> str:
        """The encoder that makes of a video the rows that this model reads."""
        if (own := self.recipe.encoder) is None:
            cure = f"give such {setting('features')} to `predict`, or to `index` and then `find` with no path"
            raise WhenaboutsError(f"the model was trained on features that cannot be made from a video here; {cure}")
        if asked_for is not None and encoders.canonical_name(asked_for) != own:
            raise WhenaboutsError(f"the model was trained on {own}, not {asked_for}; leave out {setting('encoder')}")
        return own

    def source_for(self, source: Source) -> Source:
        """The same, with videos to be encoded as the model's own were."""
        return source if source.videos is None else replace(source, encoder=self.encoder_for_videos(source.encoder))

    def check_rows(self, features: FeatureSource, videos: Sequence[str]) -> None:
        """`check`, and refuse rows that are plainly another extractor's. It reads a sample, so call it once."""
        self.check(features.recipe)
        if self.row_statistics and (difference := self.row_statistics.difference(features, videos)):
            raise WhenaboutsError(
                f"these features come from another extractor than the model was trained on: {difference}; "
                "give it features of its own kind, or train a model on these"
            )

    def score(self, batch: Batch, pooled: bool = True) -> Scores:
        """The networks' average: of the hierarchy's levels together if `pooled`, else of its last."""
        for network in self.networks:  # it may have been loaded or trained under another `device`
            if any(weight.device != batch.rows.device for weight in islice(network.parameters(), 1)):
                network.to(batch.rows.device)
        with self.autocast():
            each = [network(batch) for network in self.networks]
        if pooled and self.settings and self.settings.hierarchy:
            from whenabouts.networks.hierarchy import pool_levels

            each = [pool_levels(scores, self.settings.levels.pooling) for scores in each]
        return average([scores.in_float32() for scores in each], as_probabilities=self._scores_are_ious)

    def beliefs(self, scores: Scores) -> Beliefs:
        if self._scores_are_ious:
            return Beliefs(scores, logsigmoid(scores.logits).masked_fill(~scores.mask, -1e4), are_ious=True)
        return Beliefs(scores, scores.log_probabilities(self.sharpness))

    def presence(self, batch: Batch, scores: Scores) -> Tensor:
        """The logit that each query happens in its window at all."""
        if self.shared_space:
            untrained = untrained_presence(batch)
            return untrained if scores.presence is None else untrained + scores.presence
        return scores.best_logits if scores.presence is None else scores.presence

    def autocast(self) -> torch.autocast:
        device = devices.device()
        # On a CPU a small network spends more on converting than bfloat16 saves.
        gains = device.type == "cuda" or not self.is_small
        wanted = self.settings is not None and self.settings.precision == "auto" and gains
        return torch.autocast(device.type, torch.bfloat16, wanted and devices.fast_dtype(device) == torch.bfloat16)

    def only(self, member: int) -> Model:
        return replace(self, networks=[self.networks[member]])

    @property
    def _scores_are_ious(self) -> bool:
        return self.settings is not None and self.settings.objective == "iou"


def loaded(model: Model | StrPath | None) -> Model | None:
    """A verb's `model`, read from its folder if need be."""
    return model if model is None or isinstance(model, Model) else Model.load(model)


def _describe(recipe: Recipe) -> str:
    rate = f", one every {recipe.seconds_per_row:g} s" if recipe.seconds_per_row else ""
    return f"rows {recipe.width} wide from {recipe.encoder or 'an unnamed encoder'}{rate}"
