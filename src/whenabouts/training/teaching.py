"""Teaching a model the classes of some labels, on top of those that it has."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from whenabouts import encoders
from whenabouts.data.windows import Windowing
from whenabouts.inference.lessons import UNKNOWN
from whenabouts.inference.model import Model
from whenabouts.inference.routing import sentence_directions
from whenabouts.inference.taught import Taught
from whenabouts.labels.label import Label, sentence_of
from whenabouts.library.recipe import FeatureSource
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.settings.training import Settings
from whenabouts.training.classes import FittedClasses, teach
from whenabouts.training.excerpts import class_names, lessons_of, merged, rows_to_a_step


def bare_model(labels: Sequence[Label], features: FeatureSource, seed: int = 0) -> Model:
    """One with no networks, which can hold classes."""
    recipe, statistics = features.recipe, None
    if recipe.encoder is None:
        statistics = RowStatistics.of(features, list(dict.fromkeys(label.video for label in labels)))
    encoder = recipe.encoder or encoders.DEFAULT_SENTENCE_ENCODER
    return Model(recipe, encoder, [], Windowing(1.0, 128), Settings(), seed, row_statistics=statistics)


def model_of_classes(labels: Sequence[Label], features: FeatureSource) -> Model | None:
    model = bare_model(labels, features)
    teaching = teach_classes(model, labels, features)
    return replace(model, taught=teaching.taught) if teaching else None


def teach_classes(
    model: Model,
    labels: Sequence[Label],
    features: FeatureSource,
    complete: bool = False,
    earlier: Taught | None = None,
) -> FittedClasses | None:
    """None where no query has enough examples."""
    names = list(earlier.names if earlier else ())
    names += [name for name in class_names(labels, complete) if sentence_of(name) not in map(sentence_of, names)]
    if not names:
        return None
    sentences = set(map(sentence_of, names))
    own = [label for label in labels if label.sentence in sentences]
    pooled = earlier.description.pooled if earlier else rows_to_a_step(own, features)
    lessons = lessons_of(labels, features, names, pooled, complete, model.seed)
    if earlier:
        if complete:  # of the classes that these labels name
            unnamed = [sentence_of(name) not in {label.sentence for label in own} for name in names]
            lessons.marks[:, unnamed] = UNKNOWN
        marks = torch.nn.functional.pad(earlier.lessons.marks, (0, len(names) - len(earlier.names)))
        lessons = merged([replace(earlier.lessons, marks=marks), lessons])
    words = sentence_directions(model, names).T if model.shared_space else None
    return teach(names, lessons, pooled, words, model.seed)
