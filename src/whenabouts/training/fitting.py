"""From labels in memory to trained networks: splits the labels, picks the way of teaching, and runs the loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from whenabouts import encoders
from whenabouts.core import devices
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.data.dataset import Dataset, assign_folds, fingerprint
from whenabouts.data.windows import Windowing
from whenabouts.encoders import EncodedSentence
from whenabouts.inference.model import Ask, Located, Model
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.networks.build import build_network
from whenabouts.networks.seam import Inputs
from whenabouts.settings.training import Settings
from whenabouts.training import processes
from whenabouts.training.checkpoint import Checkpoint
from whenabouts.training.cross_teaching import CrossTeaching
from whenabouts.training.loop import Epoch, Trainer, Watcher
from whenabouts.training.method import Method
from whenabouts.training.supervised import Supervised


@dataclass(frozen=True)
class Fitted:
    model: Model
    method: Method
    history: list[Epoch]
    kept: Epoch
    held_out: list[tuple[Model, list[int]]]
    """Indices of the dataset's labels, each list with a model that never trained on them."""

    def locate(self, model: Model, labels: Sequence[int], top: int = 10) -> list[Located]:
        """Ask about the dataset's labels, whose sentences are encoded already."""
        dataset = self.method.dataset
        asks = [Ask.about(dataset.labels[index]) for index in labels]
        return model.locate_encoded(
            dataset.features, asks, [dataset.texts[index][-model.depth :] for index in labels], top
        )


def fit(
    labels: Sequence[Label],
    features: FeatureSource,
    settings: Settings,
    seed: int = 0,
    val: Sequence[Label] = (),
    checkpoint: Path | None = None,
    watch: Watcher | None = None,
    sentences: dict[tuple[str, str], EncodedSentence] | None = None,
) -> Fitted:
    """Labels need durations, as `sources.load` gives them."""
    if not any(label.spans for label in labels):
        raise WhenaboutsError("no label has a span, so there is nothing to learn from; add start and end times")
    processes.join()
    everything = [*labels, *(label for label in val if label.spans)]
    untrained = replace(_untrained(labels, features, settings, seed), sentences=sentences)
    texts = untrained.encode([label.query for label in everything])
    dataset = Dataset(everything, texts, features, untrained.windowing, seed)
    method, held_out = _method(dataset, len(labels), replace(untrained, text_width=len(texts[0][0].sentence)), settings)
    trainer = Trainer(method, seed, watch)
    with (
        torch.random.fork_rng(devices=[]),
        devices.quick_products(settings.precision == "auto"),
        devices.one_core(method.teachers.is_small),
    ):
        model = trainer.run(
            Checkpoint(checkpoint, fingerprint(everything, features, len(labels), untrained)) if checkpoint else None
        )
    if features.recipe.encoder is None:
        videos = list(dict.fromkeys(label.video for label in labels))
        model = replace(model, row_statistics=RowStatistics.of(features, videos))
    judges = [model.only(fold) for fold in range(len(held_out))] if len(held_out) > 1 else [model] * len(held_out)
    return Fitted(model, method, trainer.history, trainer.kept, list(zip(judges, held_out, strict=True)))


def _untrained(labels: Sequence[Label], features: FeatureSource, settings: Settings, seed: int) -> Model:
    """The model to be, as yet without networks."""
    recipe = features.recipe
    encoder = encoders.canonical_name(settings.text_encoder or recipe.encoder or encoders.DEFAULT_SENTENCE_ENCODER)
    # The compact network has a candidate at every row, where the others first shrink a video to a fixed size.
    whole = settings.whole_videos and settings.backbone != "compact"
    windowing = Windowing(0, None) if whole else Windowing.suited_to(labels, features)
    return Model(recipe, encoder, [], windowing, settings, seed)


def _method(dataset: Dataset, training_labels: int, model: Model, settings: Settings) -> tuple[Method, list[list[int]]]:
    """The way of teaching, and the labels held out: one list, one for each network, or none."""
    labels, val = dataset.labels[:training_labels], list(range(training_labels, len(dataset.labels)))

    def examples_of(chosen: Sequence[int]) -> list[int]:
        members = set(chosen)
        return [index for index, example in enumerate(dataset.examples) if example.label in members]

    def labelled_in(folds: list[int], fold: int) -> list[int]:
        return [index for index, label in enumerate(labels) if folds[index] == fold and label.spans]

    train = list(range(training_labels))
    if settings.co_teaching and settings.objective == "likelihood":
        folds = assign_folds(labels, settings.folds, model.seed)
        if (count := max(folds) + 1) > 1:
            fold_of = {example: folds[dataset.examples[example].label] for example in examples_of(train)}
            method = CrossTeaching(
                dataset,
                settings,
                _with_networks(model, settings, count),
                examples_of(train),
                examples_of(val),
                fold_of=fold_of,
            )
            return method, [val] if val else [labelled_in(folds, fold) for fold in range(count)]
    if settings.holdout and not val:
        folds = assign_folds(labels, round(1 / settings.holdout), model.seed)
        if max(folds):
            val, train = labelled_in(folds, 0), [index for index in train if folds[index]]
    way: type[Method] = Supervised
    count = 1
    if settings.co_teaching and settings.objective == "iou":
        from whenabouts.training.co_teaching import CoTeaching  # SciPy is slow to import

        way, count = CoTeaching, 2
    teachers = _with_networks(model, settings, count)
    return way(dataset, settings, teachers, examples_of(train), examples_of(val)), [val] if val else []


def _with_networks(model: Model, settings: Settings, count: int) -> Model:
    if model.shared_space and model.text_width != model.recipe.width:
        raise WhenaboutsError(
            f"the features are {model.recipe.width} wide but {model.text_encoder}, which they name as their encoder, "
            f"is {model.text_width} wide; check {setting('encoder')}"
        )
    inputs = Inputs(model.recipe.width, model.text_width, model.shared_space)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(model.seed)
        return replace(model, networks=[build_network(settings, inputs).to(devices.device()) for _ in range(count)])
