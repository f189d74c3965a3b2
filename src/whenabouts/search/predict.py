"""`whenabouts.predict`: a model's moments for each query of a label file."""

from collections.abc import Iterator, Sequence
from typing import Unpack

from whenabouts.core.console import progress
from whenabouts.core.device_choice import on_device
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.inference.composing import locate_labels
from whenabouts.inference.model import Model, loaded
from whenabouts.labels.label import Label
from whenabouts.labels.reading import Labels
from whenabouts.library.recipe import FeatureSource
from whenabouts.metrics import predictions
from whenabouts.metrics.highlights import clip_relevance
from whenabouts.metrics.predictions import Prediction

_QUERIES_AT_ONCE = 256
_ANSWERS = ("relevant_clip_ids", "saliency_scores", "absent", "wrong_windows")  # no truth among predictions


@on_device
def predict(
    labels: Labels,
    *,
    out: StrPath | None = None,
    model: Model | StrPath | None = None,
    overwrite: bool = False,
    **source: Unpack[SourceOptions],
) -> list[Prediction]:
    """Locate each query of a label file in its own video.

    Args:
        labels: A label file or folder, or a list of labels. They need no spans.
        out: A JSON Lines file for the predictions.
        model: A trained model or its folder. Without one, the features must share a space with a text encoder.
        overwrite: Replace an `out` that is not this verb's own earlier output.
        source: Where the videos or features are, and how to read the labels; see `whenabouts.SourceOptions`.

    Returns:
        Up to ten moments and a relevance curve for each query, in the labels' order.

    Raises:
        WhenaboutsError: The labels cannot be read, videos are missing, the model does not fit the features, or `out`
            cannot be written.
    """
    with predictions_output(labels, out, overwrite, Source.of(**source)).writing():
        found = list(stream_predictions(labels, model, Source.of(**source)))
        if out is not None:
            predictions.write(found, out)
    return found


def predictions_output(labels: Labels, out: StrPath | None, overwrite: bool, source: Source) -> Outputs:
    inputs = labels, *source.feature_paths, source.reading.durations
    return Outputs("predict", [out], overwrite, inputs=inputs, looks_own=predictions.is_as_written)


def stream_predictions(labels: Labels, model: Model | StrPath | None, source: Source) -> Iterator[Prediction]:
    """Check and load everything, then make the predictions a few at a time, as they are asked for."""
    model = loaded(model)
    source = model.source_for(source) if model else source
    labelled = loading.load(labels, source, model.recipe.seconds_per_row if model else None)
    model = model or Model.training_free(labelled.features.recipe)
    model.check_rows(labelled.features, list(dict.fromkeys(label.video for label in labelled.labels)))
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
