import json
from dataclasses import replace

import pytest

from whenabouts import WhenaboutsError, evaluate
from whenabouts.core.moments import Moment
from whenabouts.core.spans import ScoredSpan, Span
from whenabouts.exports.tables import render
from whenabouts.labels.label import Label
from whenabouts.metrics.predictions import Prediction

LABELS = [
    Label(0, "a fall", "a.mp4", (Span(0, 10),), 1200),
    Label(1, "a fall", "b.mp4", duration=1200, absent=True),
    Label(2, "=wave", "c.mp4", (Span(0, 10),), 1200),
]
FOUND = [
    Moment("/films/a.mp4", 0, 10, 0.9, query="A fall"),
    Moment("/films/b.mp4", 0, 10, 0.6, query="A fall"),
    Moment("/films/c.mp4", 0, 10, 0.7, query="A fall"),
    Moment("/films/c.mp4", 0, 10, 0.2, query="=wave"),
]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_what_detect_writes_is_scored_by_class(tmp_path, form):
    (path := tmp_path / "found").write_text(render(FOUND, form, ""))
    result = evaluate(LABELS, path)
    fall, wave = result.classes.values()
    assert (fall.precision, fall.recall, fall.false_alarms_per_hour, wave.recall) == (50, 100, 1.5, 0)
    assert (result["R1@0.5"], result.queries, result.unanswered) == (100, 2, 0)
    fall, wave = evaluate(LABELS, path, complete=True, min_score=0.1).classes.values()
    assert (fall.listed, fall.false_alarms_per_hour, wave.recall) == (3, 2, 100)
    path.write_text(render([], form, ""))
    assert evaluate(LABELS, path).classes["a fall"].recall == 0


def test_what_is_unknown_is_null_in_json():
    written = json.dumps(evaluate([replace(it, duration=None) for it in LABELS], FOUND).as_dict(), allow_nan=False)
    assert json.loads(written)["classes"]["a fall"]["false/hour"] is None


def test_labels_that_only_say_no_give_false_alarms():
    assert evaluate(LABELS[1:2], FOUND).classes["a fall"].false_alarms_per_hour == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"video": "a", "start": 0, "end": 1, "score": 1}]', "item 1: there is no `query`"),
        ("query,video,start,end,score\na fall,a,0,1,high", "line 2: score is 'high'"),
        ("query,video,start,end,score\na fall,z,0,1,1", "no detection has a video"),
        ("query,video,start,end,score\na jump,a,0,1,1", "no detection has a query"),
    ],
)
def test_detections_that_cannot_be_scored_are_refused(tmp_path, text, message):
    (path := tmp_path / "found").write_text(text)
    with pytest.raises(WhenaboutsError, match=message):
        evaluate(LABELS, path)


def test_an_absent_label_is_no_miss_and_a_runner_up_no_false_alarm():
    moments = [ScoredSpan(0, 10, 0.9), ScoredSpan(0, 9, 0.8)]
    found = [Prediction(it.qid, it.query, it.video, moments) for it in LABELS]
    result = evaluate(LABELS, found)
    assert (result["R1@0.5"], result.queries, result.classes["a fall"].listed) == (100, 2, 2)
    assert evaluate(LABELS, found[::2]).unanswered == 0
    assert not evaluate(LABELS[::2], found[::2]).classes


def answers(labels, right, detections):
    spans = [(0, 10) if label.qid in right else (20, 30) for label in labels]
    if detections:
        return [Moment(it.video, *span, 0.9, query=it.query) for it, span in zip(labels, spans, strict=True)]
    return [
        Prediction(it.qid, it.query, it.video, [ScoredSpan(*span, 0.9)]) for it, span in zip(labels, spans, strict=True)
    ]


@pytest.mark.parametrize("detections", [False, True])
@pytest.mark.parametrize(
    ("videos", "ours", "theirs", "words"),
    [
        (60, range(36), range(28), "they are better"),  # their own intervals overlap, so this needs the pairing
        (60, range(28), range(36), "they are worse"),
        (60, range(32), range(30, 60), "could be chance"),
        (60, range(30), range(30), "the same as"),
        (3, range(3), (), "only 3 videos"),
    ],
)
def test_a_paired_difference_is_told_from_chance(videos, ours, theirs, words, detections):
    labels = [Label(qid, "a fall", f"v{qid}", (Span(0, 10),), 60) for qid in range(videos)]
    against = evaluate(labels, answers(labels, ours, detections), against=answers(labels, theirs, detections)).against
    assert words in against.verdict
    for metric in "R1@0.5", "class recall":
        _, _, difference, (low, high) = against.differences[metric]
        assert difference == pytest.approx(100 * (len(ours) - len(theirs)) / videos) and low <= difference <= high
