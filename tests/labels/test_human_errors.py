from collections import Counter, defaultdict

import numpy as np
import pytest

from whenabouts import labels
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.labels.noise import corrupt_labels

CLEAN = [Label(qid, f"query {qid}", f"v{qid // 4}", (Span(41.0, 47.0),), 100.0) for qid in range(200)]


@pytest.mark.parametrize(
    ("kind", "span", "expected"),
    [
        ("rounded-5", (2.5, 11), (5, 10)),
        ("rounded-10", (2.5, 16), (0, 20)),
        ("rounded-10", (11, 13), (10, 20)),
        ("rounded-10", (26, 27.5), (20, 28)),
    ],
)
def test_rounding_never_loses_a_span(kind, span, expected):
    assert corrupt_labels([Label(0, "x", "a", (Span(*span),), 28.0)], kind, 1, 0)[0].spans == (expected,)


def test_each_video_keeps_its_sentences_and_a_shortfall_is_said(caplog):
    noisy = corrupt_labels(CLEAN, "exchanged", 1, 0)
    assert all(new.query != old.query for new, old in zip(noisy, CLEAN, strict=True))
    assert Counter((it.video, it.query) for it in noisy) == Counter((it.video, it.query) for it in CLEAN)
    assert corrupt_labels(CLEAN[::4], "exchanged", 1, 0) == CLEAN[::4] and "only 0 labels" in caplog.text


def test_each_labeller_keeps_one_habit(tmp_path, command):
    labels.write(CLEAN, tmp_path / "clean.csv")
    assert command("labels", "corrupt", tmp_path / "clean.csv", tmp_path / "noisy.csv", "--kind", "habits").status == 0
    errors = defaultdict(set)
    for label in labels.read(tmp_path / "noisy.csv"):
        errors[label.extra["labeller"]].add(tuple(np.subtract(label.spans[0], (41, 47))))
    ways = sorted(tuple(np.sign(error)) for (error,) in errors.values())
    assert ways == [(-1, -1), (-1, 1), *[(0, 0)] * 4, (0, 1), (1, 1)]


@pytest.mark.parametrize("span", [Span(0.0, 1.0), Span(29.0, 30.0), Span(0.0, 30.0)])
def test_a_habit_leaves_a_usable_span(span):
    given = [*CLEAN, *(Label(200 + qid, "x", "edge", (span,), 30.0) for qid in range(30))]
    assert all(0 <= it.spans[0].start < it.spans[0].end <= it.duration for it in corrupt_labels(given, "habits", 1, 0))


def test_a_drifting_label_is_further_out_the_later_it_is():
    (noisy,) = corrupt_labels([Label(0, "x", "a", (Span(6, 12), Span(60, 90)), 100.0)], "drift", 1, 0)
    assert noisy.spans == ((5, 10), (50, 75))
