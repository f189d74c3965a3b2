"""Which spans count as right for a label whose sentence has other labels in the same video."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from whenabouts.core.errors import chosen_from
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.reading import Labels, origin_of, parse, usable_labels
from whenabouts.metrics import highlights

Recurring = Literal["any", "own"]
RULES: dict[Recurring, str] = {
    "any": "Where a sentence recurs in a video, any of its labelled times is right.",
    "own": "Each label is scored against its own spans only, as the published benchmarks are.",
}
_BENCHMARK_FORMATS = "Charades", "ActivityNet", "TACoS", "Ego4D", "YouCook2"


class Answers(NamedTuple):
    spans: list[Sequence[Span]]
    """The right answers to each query."""
    pooled: list[bool]
    """Whether they come from several labels."""


def right_answers(asked: Sequence[Label], recurring: Recurring, known: Sequence[Label] | None = None) -> Answers:
    """Under `any`, a model that is asked one question twice is not marked wrong for giving one answer twice.

    `known` holds all the labels, where only some of them are asked about.
    """
    if recurring == "own":
        return Answers([label.spans for label in asked], [False] * len(asked))
    times: dict[tuple[str, str], dict[Span, None]] = defaultdict(dict)
    for label in asked if known is None else known:
        times[label.video, label.sentence].update(dict.fromkeys(label.spans))
    listed = {key: tuple(spans) for key, spans in times.items()}
    spans: list[Sequence[Span]] = [listed[label.video, label.sentence] for label in asked]
    return Answers(spans, [len(right) > len(label.spans) for right, label in zip(spans, asked, strict=True)])


def read_with_rule(labels: Labels, reading: Reading, recurring: Recurring | None) -> tuple[list[Label], Recurring]:
    """The labels, and the rule asked for; by default `own` for a published benchmark's own file, and else `any`."""
    chosen_from([recurring] if recurring else [], get_args(Recurring), "rule for recurring sentences")
    form, rows = parse(labels, reading)
    usable = usable_labels(rows, origin_of(labels))
    # QVHighlights shares the native format, and is known by its ratings.
    is_benchmark = form.startswith(_BENCHMARK_FORMATS) or all(map(highlights.is_rated, usable))
    return usable, recurring or ("own" if is_benchmark else "any")
