"""From labels in memory to trained networks: splits the labels, picks the way of teaching, and runs the loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import torch

from whenabouts import encoders
from whenabouts.core import devices
from whenabouts.core.errors import WhenaboutsError
from whenabouts.data.dataset import Dataset, fingerprint
from whenabouts.data.folds import Folds, assign_folds
from whenabouts.data.windows import Windowing
from whenabouts.inference.joining import Located
from whenabouts.inference.locating import Request, locate
from whenabouts.inference.model import Model
from whenabouts.inference.query import EncodedTexts, Query, understand
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.networks.build import build_network
from whenabouts.networks.seam import Inputs
from whenabouts.settings.training import Settings
from whenabouts.training import processes
from whenabouts.training.checkpoint import Checkpoint
from whenabouts.training.co_teaching import CoTeaching
from whenabouts.training.cross_teaching import CrossTeaching
from whenabouts.training.loop import Epoch, Trainer, Watcher
from whenabouts.training.method import Method
from whenabouts.training.supervised import Supervised

HELD_OUT = -1  # the fold that no network trains on


@dataclass(frozen=True)
class Fitted:
    model: Model
    method: Method
    history: list[Epoch]
    kept: Epoch
    held_out: list[tuple[Model, list[int]]]
    """Indices of the dataset's examples, each list with a model that never trained on them."""

    def locate(self, model: Model, labels: Sequence[int], top: int = 10) -> list[Located]:
        """Ask about the dataset's labels, whose sentences are encoded already."""
        data = self.method.dataset
        asked = ((Query(data.texts[index]), data.labels[index]) for index in labels)
        requests = [
            Request(query, model.windowing.cut(data.features, it.video, it.duration or 0)) for query, it in asked
        ]
        return locate(model, data.features, requests, top, alternatives=True)


def fit(
    labels: Sequence[Label],
    features: FeatureSource,
    settings: Settings,
    seed: int = 0,
    val: Sequence[Label] = (),
    checkpoint: Path | None = None,
    watch: Watcher | None = None,
    sentences: EncodedTexts | None = None,
    start: Model | None = None,
) -> Fitted:
    """Labels need durations, as `loading.load` gives them. The networks begin as those of `start`."""
    if not any(label.spans for label in labels):
        raise WhenaboutsError("no label has a span, so there is nothing to learn from; add start and end times")
    processes.join()
    everything = [*labels, *(label for label in val if label.spans)]
    untrained = _untrained(labels, features, settings, seed)
    texts = [query.levels for query in understand(untrained, [label.query for label in everything], sentences)]
    folds = _folds(labels, len(everything) > len(labels), settings, seed)
    folds = [*folds, *([HELD_OUT] * len(label.spans) for label in everything[len(labels) :])]
    dataset = Dataset(everything, texts, features, untrained.windowing, seed, folds, untrained.bank)
    method = _method(dataset, replace(untrained, text_width=len(texts[0][0].sentence)), settings)
    if start:
        _take_weights(method.teachers, start)
    trainer = Trainer(method, seed, watch)
    with (
        torch.random.fork_rng(devices=[]),
        devices.quick_products(settings.precision == "auto"),
        devices.one_core(method.teachers.is_small),
    ):
        model = trainer.run(
            Checkpoint(checkpoint, fingerprint(everything, features, len(labels), untrained, start))
            if checkpoint
            else None
        )
    model = replace(model, text_pooling=encoders.text_encoder(model.text_encoder).pooling)
    if features.recipe.encoder is None:
        videos = list(dict.fromkeys(label.video for label in labels))
        model = replace(model, row_statistics=RowStatistics.of(features, videos))
    held_out = [(model, method.held_out)] if method.held_out else []
    if isinstance(method, CrossTeaching) and not held_out:
        held_out = [(model.only(fold), method.labelled(examples)) for fold, examples in enumerate(method.folds())]
    return Fitted(model, method, trainer.history, trainer.kept, held_out)


def _take_weights(model: Model, start: Model) -> None:
    try:
        for network, earlier in zip(model.networks, cycle(start.networks)):
            network.load_state_dict(earlier.state_dict())
    except RuntimeError as error:
        raise WhenaboutsError("these settings make other networks than the model to carry on from has") from error


def _untrained(labels: Sequence[Label], features: FeatureSource, settings: Settings, seed: int) -> Model:
    """The model to be, as yet without networks."""
    recipe = features.recipe
    encoder = encoders.canonical_name(settings.text_encoder or recipe.encoder or encoders.DEFAULT_SENTENCE_ENCODER)
    # The compact network has a candidate at every row, where the others first shrink a video to a fixed size.
    whole = settings.whole_videos and settings.backbone != "compact"
    windowing = Windowing(0, None) if whole else Windowing.suited_to(labels, features)
    if encoder == recipe.encoder:
        recipe.check_width()
    return Model(recipe, encoder, [], windowing, settings, seed)


def _folds(labels: Sequence[Label], has_validation: bool, settings: Settings, seed: int) -> Folds:
    """A fold for each network that cross-teaching trains; or else one to train on, and perhaps one held out."""
    if settings.co_teaching and settings.objective == "likelihood":
        return assign_folds(labels, settings.folds, seed)
    folds = assign_folds(labels, round(1 / settings.holdout) if settings.holdout and not has_validation else 1, seed)
    held_out = 0 if any(map(any, folds)) else None
    return [[HELD_OUT if fold == held_out else 0 for fold in own] for own in folds]


def _method(dataset: Dataset, model: Model, settings: Settings) -> Method:
    examples = list(enumerate(dataset.examples))
    train = [index for index, example in examples if example.fold != HELD_OUT]
    held_out = [index for index, example in examples if example.fold == HELD_OUT and example.spans]
    count = max(example.fold for _, example in examples) + 1
    way: type[Method] = CrossTeaching if count > 1 else Supervised
    if settings.co_teaching and settings.objective == "iou":
        way, count = CoTeaching, 2
    inputs = Inputs(model.recipe.width, model.text_width, model.shared_space)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(model.seed)
        networks = [build_network(settings, inputs).to(devices.device()) for _ in range(count)]
    return way(dataset, settings, replace(model, networks=networks), train, held_out)
