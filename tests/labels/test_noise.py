import json
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whenabouts import WhenaboutsError, labels
from whenabouts.core.spans import Span, label_iou
from whenabouts.labels.label import Label
from whenabouts.labels.noise import corrupt_labels

KINDS = ["moved", "random", "lag", "swapped", "removed", "rounded-5", "rounded-10", "exchanged", "habits", "drift"]
CLEAN = [
    Label(qid, f"query {qid}", f"v{qid // 2}", (Span(41.0, 51.0),), 100.0, extra={"relevant_clip_ids": [20]})
    for qid in range(200)
]


def changed(noisy):
    return {new.qid for new, old in zip(noisy, CLEAN, strict=True) if (new.query, new.spans) != (old.query, old.spans)}


@pytest.mark.parametrize("kind", KINDS)
def test_the_ratio_is_exact_the_seed_decides_and_no_field_tells(kind):
    noisy = corrupt_labels(CLEAN, kind, 0.3, seed=1)
    assert len(changed(noisy)) == 60
    assert noisy == corrupt_labels(CLEAN, kind, 0.3, seed=1) != corrupt_labels(CLEAN, kind, 0.3, seed=2)
    assert changed(noisy) < changed(corrupt_labels(CLEAN, kind, 0.5, seed=1))
    assert {key for label in noisy for key in label.extra} == ({"labeller"} if kind == "habits" else set())


def test_each_kind_follows_its_law():
    def spans(kind):
        return [label.spans[0] for label in corrupt_labels(CLEAN, kind, 1, seed=0)]

    assert all(31 <= start < end <= 61 for start, end in spans("moved"))
    assert all(46 <= span.start <= 51 and span.length == pytest.approx(10, abs=0.02) for span in spans("lag"))
    assert fmean(span.start for span in spans("random")) == pytest.approx(45, abs=5)
    assert all(int(label.query.split()[1]) // 2 != label.qid // 2 for label in corrupt_labels(CLEAN, "swapped", 1, 0))


edge_spans = st.sampled_from([Span(0.0, 30.0), Span(0.0, 4.0), Span(25.0, 30.0), Span(1.0, 29.0), Span(10.0, 15.0)])


@given(edge_spans, st.sampled_from(KINDS[:3]), st.integers(0, 999))
def test_spans_stay_usable_inside_the_video(span, kind, seed):
    ((start, end),) = corrupt_labels([Label(0, "x", "a", (span,), 30.0)], kind, 1, seed)[0].spans
    assert 0 <= start < end <= 30


@given(edge_spans, st.floats(0, 0.9), st.integers(0, 999))
def test_a_level_is_one_minus_iou(span, level, seed):
    (noisy,) = corrupt_labels([Label(0, "x", "a", (span,), 30.0)], "moved", 1, seed, level)
    assert label_iou(noisy.spans, [span]) == pytest.approx(1 - level, abs=0.005)


def test_moving_needs_durations():
    with pytest.raises(WhenaboutsError, match="`durations`"):
        corrupt_labels([Label(0, "x", "a", (Span(1, 2),))], "lag", 1, 0)


def test_the_command_reports_the_iou_and_keeps_the_truth_apart(tmp_path, command):
    labels.write(CLEAN, tmp_path / "clean.jsonl")
    outcome = command(
        "labels", "corrupt", tmp_path / "clean.jsonl", tmp_path / "noisy.jsonl", "--level", 0.4, "--ratio", 0.5
    )
    assert "0.600 of those changed, 0.800 of all" in outcome.out
    rows = [json.loads(line) for line in (tmp_path / "noisy.jsonl").read_text().splitlines()]
    assert {tuple(row) for row in rows} == {("qid", "query", "vid", "duration", "relevant_windows")}
    truth = labels.read(tmp_path / "noisy.truth.jsonl")
    assert [label.spans for label in truth] == [label.spans for label in CLEAN]
    assert {label.qid for label in truth if label.extra["corrupted"]} == changed(labels.read(tmp_path / "noisy.jsonl"))
