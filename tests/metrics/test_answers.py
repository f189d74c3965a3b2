import json

import pytest

from whenabouts import WhenaboutsError, evaluate, labels
from whenabouts.core.spans import ScoredSpan, Span
from whenabouts.labels.label import Label
from whenabouts.metrics import predictions
from whenabouts.metrics.predictions import Prediction

TIMES = [Span(10.0 * number, 10.0 * number + 5) for number in range(25)]
DOORS = [
    Label(qid, "A door opens." if qid % 2 else "a door opens", "v", (span,), 300) for qid, span in enumerate(TIMES)
]
PERFECT = [Prediction(door.qid, door.query, "v", [ScoredSpan(*span, 0.9) for span in TIMES[:10]]) for door in DOORS]


def test_any_time_of_a_recurring_sentence_is_right(command, tmp_path):
    labels.write(DOORS, given := tmp_path / "labels.csv")
    predictions.write(PERFECT, found := tmp_path / "found.jsonl")
    result = evaluate(given, found)
    assert result.recurring == "any"
    assert list(result.scores.values()) == pytest.approx([100] * len(result.scores))
    assert result.by_length["short"]["mAP"] == pytest.approx(100)
    assert "any of its labelled times is right" in command("evaluate", given, found).out
    own = json.loads(command("evaluate", given, found, "--recurring", "own", "--format", "json").out)
    assert (own["recurring"], own["R1@0.5"]) == ("own", 4)


def test_another_sentence_or_video_gives_no_right_answer():
    others = [DOORS[0], Label(1, "a dog barks", "v", (TIMES[1],)), Label(2, "a door opens", "w", (TIMES[1],))]
    found = [Prediction(each.qid, each.query, each.video, [ScoredSpan(*TIMES[0], 1)]) for each in others]
    assert evaluate(others, found)["R1@0.5"] == pytest.approx(100 / 3)


def test_a_benchmarks_own_format_keeps_its_protocol(tmp_path):
    (charades := tmp_path / "test.txt").write_text("".join(f"v {start} {end}##a door opens\n" for start, end in TIMES))
    labels.write(DOORS, activitynet := tmp_path / "val.json")
    for file in charades, activitynet:
        found = [Prediction(each.qid, each.query, "v", PERFECT[0].moments) for each in labels.read(file)]
        assert (evaluate(file, found).recurring, evaluate(file, found)["R1@0.5"]) == ("own", 4)
        assert evaluate(file, found, recurring="any")["R1@0.5"] == 100
    with pytest.raises(WhenaboutsError, match="use any, own"):
        evaluate(DOORS, PERFECT, recurring="all")
