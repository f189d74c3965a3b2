import json
import subprocess
import sys

import numpy as np
import pytest

from whenabouts import WhenaboutsError, evaluate, labels
from whenabouts.core.spans import ScoredSpan, Span
from whenabouts.labels.label import Label
from whenabouts.metrics import predictions, recall
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.highlights import clip_relevance
from whenabouts.metrics.predictions import Prediction


def ranked(*spans):
    return [ScoredSpan(start, end, 1 / rank) for rank, (start, end) in enumerate(spans, 1)]


def test_the_published_figures(shared_data):
    folder = shared_data / "official" / "qvhighlights"
    result = evaluate(folder / "highlight_val_release.jsonl", folder / "sample_val_preds.jsonl")
    published = json.loads((folder / "sample_val_preds_metrics_raw.json").read_text())["brief"]
    ours = {f"MR-full-{name}": result[name] for name in ("R1@0.5", "R1@0.7", "mAP", "mAP@0.5", "mAP@0.75")}
    ours |= {f"MR-{length}-mAP": scores["mAP"] for length, scores in result.by_length.items()}
    for grade, suffix in {"VeryGood": "", "Good": "-good", "Fair": "-fair"}.items():
        ours |= {f"HL-min-{grade}-{name}": result[f"HL-{name}{suffix}"] for name in ("mAP", "Hit1")}
    assert {name: round(value, 2) for name, value in ours.items()} == published


def test_each_answer_is_matched_once():
    scores = recall.score([[Span(0, 10), Span(20, 30)]], [ranked((50, 60), (0, 10), (0, 10), (20, 26))])
    # Hits at ranks 2 and 4 up to IoU 0.6 (three thresholds), then at rank 2 only.
    assert scores["mAP@0.5"] == pytest.approx(100 * (1 / 2 + 2 / 4) / 2)
    assert scores["mAP"] == pytest.approx((3 * 50 + 7 * 25) / 10)
    assert (scores["R1@0.1"], scores["R5@0.7"], scores["mIoU"]) == (0, 100, 0)


def test_an_iou_on_the_threshold_is_a_hit_unless_strict():
    answers, moments = [[Span(0.1, 0.7)], [Span(0, 10)]], [ranked((0.1, 0.4)), ranked((0, 5))]
    assert recall.score(answers, moments)["R1@0.5"] == 100
    assert recall.score(answers, moments, strict=True)["R1@0.5"] == 0


def test_the_blind_baseline_covers_the_commonest_places_in_turn():
    train = [Label(qid, "x", "a", (Span(0, 10) if qid < 6 else Span(80, 100),), 100) for qid in range(10)]
    asked = [Label(0, "y", "b", (Span(0, 5),), 50), Label(1, "y", "c", (Span(160, 200),), 200)]
    guesses = blind_moments(train, asked)
    scores = recall.score([label.spans for label in asked], guesses)
    assert [moment.score for moment in guesses[0]] == [0.6, 0.4]
    assert (scores["R1@0.7"], scores["R5@0.7"]) == (50, 100)


def test_intervals_resample_videos_not_queries():
    def width(videos):
        given = [Label(qid, "x", f"v{qid % videos}", (Span(0, 10),), 50) for qid in range(400)]
        found = [Prediction(it.qid, "x", it.video, ranked((0, 10) if it.qid % 2 else (20, 30))) for it in given]
        low, high = evaluate(given, found).intervals["R1@0.5"]
        return high - low

    assert width(400) == pytest.approx(2 * 1.96 * 50 / 400**0.5, rel=0.1)
    assert width(40) == pytest.approx(2 * 1.96 * 50 / 40**0.5, rel=0.1)


def test_highlights_by_hand():
    extra = {"relevant_clip_ids": [1, 2], "saliency_scores": [[4, 1], [4, 3]]}
    label = Label(0, "x", "a", (Span(2, 6),), 8, extra=extra)
    result = evaluate([label], [Prediction(0, "x", "a", [], [0.5, 0.9, 0.2, 0.1])])
    # The first rater's highlights are ranked 1 and 3; the second has none at "very good", and rank 3 at "good".
    assert result["HL-mAP"] == pytest.approx(100 * (1 + 2 / 3) / 2 / 2)
    assert result["HL-mAP-good"] == pytest.approx(100 * ((1 + 2 / 3) / 2 + 1 / 3) / 2)
    assert result["HL-Hit1"] == 100


def test_rows_become_two_second_clips():
    assert clip_relevance([1, 3, 5, 7, 9], 5, 1) == [2, 6, 9]
    assert clip_relevance(np.array([1, 3]), 8, None) == [1, 1, 3, 3]
    assert clip_relevance([1, 3], 6, 2) == [1, 3, 3]


@pytest.fixture
def files(tmp_path):
    labels.write([Label(qid, "x", f"v{qid}", (Span(0, 20),), 50) for qid in range(4)], tmp_path / "labels.csv")
    predictions.write([Prediction(str(qid), "x", f"v{qid}", ranked((0, 12))) for qid in range(3)], tmp_path / "p.jsonl")
    return tmp_path / "labels.csv", tmp_path / "p.jsonl"


def test_a_query_without_a_prediction_is_a_miss(files, command):
    outcome = command("evaluate", *files, "--train", files[0], "--format", "json")
    result = json.loads(outcome.out)
    assert [result[key] for key in ("R1@0.5", "R1@0.7", "queries", "unanswered")] == [75, 0, 4, 1]
    assert (result["mIoU"], result["blind"]["R1@0.7"]) == (pytest.approx(45), 100)
    assert list(result["by_length"]) == ["middle"]
    assert "no prediction for 1 of 4 labels" in outcome.err
    table = [line.split()[:2] for line in command("evaluate", *files, "--skip-missing").out.splitlines()]
    assert ["R1@0.5", "100.00"] in table
    assert ["queries", "3"] in table


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"qid": 3, "pred_relevant_windows": [[0, NaN, 1]]}', "line 4: .* finite"),
        ('{"qid": 3, "pred_relevant_windows": [[0, "1", 1]]}', "line 4: .* finite"),
        ('{"qid": 3, "pred_relevant_windows": [[5, 1, 1]]}', "line 4: .* ends before it starts"),
        ('{"qid": 0, "pred_relevant_windows": []}', "line 4: qid 0 is a duplicate"),
        ('{"qid": 3, "vid": "other", "pred_relevant_windows": []}', "is about 'v3'"),
        ('{"qid": 3, "relevant_windows": []}', "labels first"),
    ],
)
def test_bad_predictions_are_named(files, line, cause):
    files[1].write_text(files[1].read_text() + line)
    with pytest.raises(WhenaboutsError, match=cause):
        evaluate(*files)


def test_predictions_made_before_the_rows_shifted_are_refused():
    def rows(*queries):
        return [Label(qid, query, "match", (Span(0, 5),)) for qid, query in enumerate(queries)]

    answers = [Prediction(label.qid, label.query, "match", ranked((0, 5))) for label in rows("a gaol", "a foul")]
    assert evaluate(rows("a goal", "a foul"), answers)["R1@0.5"] == 100
    with pytest.raises(WhenaboutsError, match=r"qid 0 is about 'a save' in .* but 'a gaol' in the predictions"):
        evaluate(rows("a save", "a gaol", "a foul"), answers)


def test_scoring_loads_nothing_heavy(files):
    code = "import sys, whenabouts; whenabouts.evaluate(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, *files], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "av", "h5py", "matplotlib", "scipy"} & set(loaded.split())
