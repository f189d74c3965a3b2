"""A run's scores on the labels that it held out, beside the baselines'."""

import math

from whenabouts.inference.model import Model
from whenabouts.metrics.answers import right_answers
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.recall import score
from whenabouts.training.fitting import Fitted

# Each label is sought in every window of its video, so many labels on long videos are only sampled.
MOST_WINDOWS = 12_000


def held_out_scores(fitted: Fitted, training_free: bool = True) -> tuple[int, dict[str, dict[str, float]]]:
    """How many labels were scored, and the metrics of `trained`, `blind` and, if it exists, `training-free`."""
    if not fitted.held_out:
        return 0, {}
    dataset, model = fitted.method.dataset, fitted.model
    windows = sum(len(dataset.windows[dataset.labels[index].video]) for _, part in fitted.held_out for index in part)
    parts = [(judge, part[:: math.ceil(windows / MOST_WINDOWS)]) for judge, part in fitted.held_out]
    indices = [index for _, part in parts for index in part]
    labels = [dataset.labels[index] for index in indices]
    found = {"trained": [each.moments for judge, part in parts for each in fitted.locate(judge, part)]}
    if training_free and model.shared_space:
        found["training-free"] = [each.moments for each in fitted.locate(Model.training_free(model.recipe), indices)]
    trained_on = [dataset.labels[dataset.examples[example].label] for example in fitted.method.train]
    found["blind"] = blind_moments(trained_on, labels)
    right, pooled = right_answers(labels, "any", dataset.labels)
    return len(labels), {name: score(right, moments, pooled=pooled) for name, moments in found.items()}
