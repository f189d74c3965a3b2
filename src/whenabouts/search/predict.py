"""`whenabouts.predict`: a model's moments for each query of a label file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from whenabouts.core.console import progress
from whenabouts.core.storage import StrPath, refuse_to_replace_input
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.inference.locating import locate_labels
from whenabouts.inference.model import Model
from whenabouts.labels.label import Label
from whenabouts.labels.reading import Labels
from whenabouts.library.recipe import FeatureSource
from whenabouts.metrics import predictions
from whenabouts.metrics.highlights import clip_relevance
from whenabouts.metrics.predictions import Prediction

_QUERIES_AT_ONCE = 256
_ANSWERS = ("relevant_clip_ids", "saliency_scores")  # the truth has no place among predictions


def predict(
    labels: Labels, *, out: StrPath | None = None, model: Model | StrPath | None = None, **source: Unpack[SourceOptions]
) -> list[Prediction]:
    """Up to ten moments and a relevance curve for each query, in the labels' order; also written to `out` if given.

    The labels need no spans. Without a model, the features must share a space with a text encoder.
    """
    found = list(stream_predictions(labels, out, model, Source.of(**source)))
    if out is not None:
        predictions.write(found, out)
    return found


def stream_predictions(
    labels: Labels, out: StrPath | None, model: Model | StrPath | None, source: Source
) -> Iterator[Prediction]:
    """Check and load everything, then make the predictions for `out` a few at a time, as they are asked for."""
    if out is not None:
        inputs = [labels] if isinstance(labels, str | Path) else []
        refuse_to_replace_input(Path(out), *inputs, *source.feature_paths, source.reading.durations)
    if model is not None and not isinstance(model, Model):
        model = Model.load(model)
    if model is not None and source.videos is not None:
        source = replace(source, encoder=model.encoder_for_videos(source.encoder))
    labelled = loading.load(labels, source, model.recipe.seconds_per_row if model else None)
    model = model or Model.training_free(labelled.features.recipe)
    model.check(labelled.features.recipe)
    return _predictions(model, labelled.labels, labelled.features)


def _predictions(model: Model, labels: Sequence[Label], features: FeatureSource) -> Iterator[Prediction]:
    with progress("Predicting", len(labels)) as advance:
        for first in range(0, len(labels), _QUERIES_AT_ONCE):
            some = labels[first : first + _QUERIES_AT_ONCE]
            for label, located in zip(some, locate_labels(model, features, some), strict=True):
                relevance = clip_relevance(located.relevance, label.duration or 0, features.recipe.seconds_per_row)
                extra = {key: value for key, value in label.extra.items() if key not in _ANSWERS}
                yield Prediction(label.qid, label.query, label.video, located.moments, relevance, extra)
            advance(len(some))
