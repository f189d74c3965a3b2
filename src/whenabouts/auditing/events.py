"""What only complete labels can show: events that nobody marked, and spans under the wrong class."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span, label_iou
from whenabouts.inference.taught import THRESHOLD
from whenabouts.labels.label import Label, sentence_of
from whenabouts.library.recipe import FeatureSource
from whenabouts.training.classes import FittedClasses
from whenabouts.training.excerpts import video_digest
from whenabouts.training.teaching import bare_model, teach_classes

EVENTS = "events.csv"
_SURE_QUANTILE = 0.25  # of the labelled events' scores, which an unlabelled one must reach
_SAME_SPAN = 0.4


def doubted_events(labels: Sequence[Label], features: FeatureSource, seed: int) -> list[Label]:
    """A label for each, likeliest first. Its `extra` has the `reason`, the `score`, and what it is `labelled as`."""
    teaching = teach_classes(bare_model(labels, features, seed), labels, features, complete=True)
    if teaching is None:
        raise WhenaboutsError("no class has two examples, so none can be looked for; label more moments")
    marked: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        marked[label.video].append(label)
    seen: dict[tuple[str, str], dict[Span, float]] = defaultdict(dict)
    for video, name, span, score in _held_out_events(teaching, {video_digest(features, it): it for it in marked}):
        seen[video, sentence_of(name)][span] = score

    def support(label: Label, span: Span) -> float:
        own = seen[label.video, label.sentence]
        return max((score for each, score in own.items() if label_iou([each], [span]) > 0), default=0)

    found = []
    for name in teaching.taught.names:
        own = [label for label in labels if label.sentence == sentence_of(name)]
        least = max(THRESHOLD, np.quantile([support(it, span) for it in own for span in it.spans], _SURE_QUANTILE))
        for video, others in marked.items():
            answered = [span for it in others if it.sentence == sentence_of(name) for span in (*it.spans, *it.wrong)]
            for span, score in seen[video, sentence_of(name)].items():
                if score < min(least, 0.9) or (answered and label_iou([span], answered) > 0):
                    continue
                rivals = ((it, each) for it in others for each in it.spans if label_iou([span], [each]) >= _SAME_SPAN)
                mistaken = next((it.query for it, each in rivals if support(it, each) < THRESHOLD / 2), "")
                extra = {"reason": "wrong class" if mistaken else "missed", "labelled as": mistaken, "score": score}
                found.append(Label(f"{video} {span.start:g} {name}", name, video, (span,), extra=extra))
    return sorted(found, key=lambda label: -label.extra["score"])


def _held_out_events(teaching: FittedClasses, videos: dict[int, str]) -> Iterator[tuple[str, str, Span, float]]:
    lessons = teaching.taught.lessons
    for excerpt in lessons.excerpts():
        video, step = videos[int(lessons.videos[excerpt.start])], float(lessons.seconds[excerpt.start])
        zero = step * int(lessons.places[excerpt.start])
        for curve, each in zip(teaching.held_out[excerpt].T, teaching.taught.description.classes, strict=True):
            for start, end, score in each.events(curve.numpy(), step, top=0).tolist():
                yield video, each.name, Span(round(zero + start, 3), round(zero + end, 3)), round(score, 3)
