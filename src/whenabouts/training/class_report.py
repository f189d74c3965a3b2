"""How well classes are found on held-out steps, beside their words alone and a blind guess."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whenabouts.core.moments import Moment
from whenabouts.core.spans import Floats, ScoredSpan, Span
from whenabouts.inference.detecting import occurrences
from whenabouts.inference.lessons import NO, YES
from whenabouts.inference.model import Model
from whenabouts.inference.taught import THRESHOLD, Taught
from whenabouts.labels.label import Label
from whenabouts.library.recipe import Recipe
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.detection import MATCHING_IOU, ClassScores, class_scores
from whenabouts.metrics.recall import MAP_MOMENTS, score
from whenabouts.training.classes import FittedClasses
from whenabouts.training.excerpts import runs_of

MOST_PAIRS = 2000  # of an excerpt and a class, on which the words alone are tried
WORDS_LEAD = 5  # points, from which the words answer a class


@dataclass(frozen=True)
class ClassReport:
    taught: Taught
    """With the classes marked that their words answer better."""
    classes: dict[str, ClassScores]
    untrained: dict[str, ClassScores]
    held_out: int
    scores: dict[str, dict[str, float]]
    """As `held_out_scores` gives them."""


@dataclass(frozen=True)
class _Excerpts:
    recipe: Recipe
    by_name: Mapping[str, Floats]

    def row_count(self, video: str) -> int:
        return len(self.by_name[video])

    def rows(self, video: str, first: int = 0, last: int | None = None) -> Floats:
        return self.by_name[video][first:last]


def report_on(teaching: FittedClasses, model: Model) -> ClassReport:
    labels: list[Label] = []
    taught, found, seconds, rows = teaching.taught, [], {}, {}
    for number, excerpt in enumerate(taught.lessons.excerpts()):
        video, marks, step = str(number), taught.lessons.marks[excerpt], float(taught.lessons.seconds[excerpt.start])
        seconds[video], rows[video] = len(marks) * step, taught.lessons.rows[excerpt].numpy()
        for column, each in enumerate(taught.description.classes):
            spans = tuple(map(Span._make, (runs_of(marks[:, column] == YES) * step).tolist()))
            is_absent = not spans and bool((marks[:, column] == NO).any())
            labels.append(Label(len(labels), each.name, video, spans, seconds[video], absent=is_absent))
            events = each.events(teaching.held_out[excerpt, column].numpy(), step, top=0)
            found += [Moment(video, start, end, chance, query=each.name) for start, end, chance in events.tolist()]
    classes, untrained = class_scores(labels, found, seconds, THRESHOLD), {}
    detections = {"trained": found}
    sample = dict(list(seconds.items())[:: -(-len(labels) // MOST_PAIRS)] if model.shared_space else seconds)
    if model.shared_space:
        excerpts = _Excerpts(replace(model.recipe, seconds_per_row=None), rows)
        by_words = occurrences(Model.training_free(model.recipe), excerpts, sample, taught.names, 0)
        detections["training-free"] = [Moment(video, *span, query=query) for video, query, span in by_words]
        untrained = class_scores(labels, detections["training-free"], sample, THRESHOLD)
        # Here every excerpt counts, since an occurrence that nobody labelled costs both ways alike.
        answered = [label for label in labels if label.is_answered]
        own, plain = (class_scores(answered, each, sample, THRESHOLD, complete=True) for each in detections.values())
        better = {name for name in untrained if _merit(plain[name]) > _merit(own[name]) + _lead_needed(own[name])}
        marked = tuple(it.model_copy(update={"by_words": it.name in better}) for it in taught.description.classes)
        taught = replace(taught, description=taught.description.model_copy(update={"classes": marked}))
        classes |= {name: untrained[name] for name in better}
        ways = zip(detections.values(), (False, True), strict=True)
        detections["trained"] = [it for each, used in ways for it in each if (it.query in better) == used]
    asked = [label for label in labels if label.spans and label.video in sample]
    moments = {name: _answers(asked, each) for name, each in detections.items()}
    moments |= {"blind": blind_moments(asked, asked)} if asked else {}
    scores = {name: score([label.spans for label in asked], each) for name, each in moments.items() if asked}
    return ClassReport(taught, classes, untrained, len(asked), scores)


def _lead_needed(scores: ClassScores) -> float:
    """Among few examples, a lead of one or two is chance."""
    return max(WORDS_LEAD, 200 / max(1, scores.events))


def _merit(scores: ClassScores) -> float:
    """A good ranking is of no use if the wrong moments are listed, nor a lucky threshold on a poor ranking."""
    return float(np.nan_to_num(min(scores.average_precision[MATCHING_IOU], scores.f1)))


def _answers(labels: Sequence[Label], detections: Sequence[Moment]) -> list[list[ScoredSpan]]:
    found = defaultdict(list)
    for each in sorted(detections, key=lambda moment: -moment.score):
        found[each.video, each.query].append(ScoredSpan(each.start, each.end, each.score))
    return [found[label.video, label.query][:MAP_MOMENTS] for label in labels]
