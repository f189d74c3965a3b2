"""A run's scores on the labels that it held out, beside the baselines'."""

import math
from collections.abc import Sequence

from whenabouts.core.spans import ScoredSpan, Span, label_iou
from whenabouts.inference.model import Model
from whenabouts.metrics.answers import right_answers
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.recall import MAP_MOMENTS, score
from whenabouts.training.fitting import Fitted

# Each label is sought in every window of its video, so many labels on long videos are only sampled.
MOST_WINDOWS = 6_000


def held_out_scores(fitted: Fitted, training_free: bool = True) -> tuple[int, dict[str, dict[str, float]]]:
    """How many labels were scored, and the metrics of `trained`, `blind` and, if it exists, `training-free`."""
    if not fitted.held_out:
        return 0, {}
    dataset, model = fitted.method.dataset, fitted.model
    asked = [  # a label is asked once of each judge that never saw some of its spans
        (judge, list({dataset.examples[each].label: dataset.examples[each].fold for each in examples}.items()))
        for judge, examples in fitted.held_out
    ]
    windows = sum(len(dataset.windows[dataset.labels[index].video]) for _, part in asked for index, _ in part)
    asked = [(judge, part[:: math.ceil(windows / MOST_WINDOWS)]) for judge, part in asked]
    indices, folds = zip(*(pair for _, part in asked for pair in part), strict=True)
    labels = [dataset.labels[index] for index in indices]
    answers, taught = zip(*map(dataset.answers, labels, folds), strict=True)
    top = MAP_MOMENTS + 2 * max(map(len, taught))
    found = {
        "trained": [
            each.moments for judge, part in asked for each in fitted.locate(judge, [index for index, _ in part], top)
        ]
    }
    if training_free and model.shared_space:
        untrained = Model.training_free(model.recipe)
        found["training-free"] = [each.moments for each in fitted.locate(untrained, indices, top)]
    trained_on = [dataset.labels[dataset.examples[example].label] for example in fitted.method.train]
    found["blind"] = blind_moments(trained_on, labels)
    pooled = right_answers(labels, "any", dataset.labels).pooled
    return len(labels), {
        name: score(answers, list(map(_without, each, taught)), pooled=pooled) for name, each in found.items()
    }


def _without(moments: Sequence[ScoredSpan], taught: Sequence[Span]) -> Sequence[ScoredSpan]:
    """Finding a span that was trained on is neither a hit nor a miss."""
    return [each for each in moments if not taught or label_iou([Span(each.start, each.end)], taught) < 0.1]
