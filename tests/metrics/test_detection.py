import math

import numpy as np
import pytest

from whenabouts.cli.scores import print_classes
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.metrics.detection import class_scores, match_classes, mean_scores

LABELS = [
    Label(0, "A fall.", "a", (Span(0, 10), Span(20, 30))),
    Label(1, "a fall", "b", absent=True),
    Label(2, "a wave", "c", (Span(0, 5),)),
]
SECONDS = {"a": 900, "b": 900, "c": 1800}


def fall(video, start, end, score):
    return Moment(video, start, end, score, query="a  Fall")


FOUND = [fall("a", 0, 10, 0.9), fall("a", 1, 10, 0.8), fall("c", 0, 5, 0.95), fall("a", 20, 24, 0.4)]


def test_a_second_detection_of_one_event_is_a_false_alarm():
    scores = class_scores(LABELS, FOUND, SECONDS, 0.5)["A fall."]
    assert (scores.events, scores.listed, scores.precision, scores.recall, scores.f1) == (2, 2, 50, 50, 50)
    assert scores.average_precision == pytest.approx({0.1: 250 / 3, 0.3: 250 / 3, 0.5: 50, 0.7: 50})
    assert (scores.false_alarms_per_hour, scores.video_average_precision) == (2, 100)
    assert (scores.best_f1, scores.best_threshold) == (80, 0.4)


def test_complete_labels_count_the_videos_that_do_not_list_a_class():
    scores = class_scores(LABELS, FOUND, SECONDS, 0.5, complete=True)["A fall."]
    assert (scores.listed, scores.false_alarms_per_hour, scores.video_average_precision) == (3, 2, 50)
    waiting = [*LABELS, Label(3, "a fall", "c")]
    assert class_scores(waiting, FOUND, SECONDS, 0.5, complete=True)["A fall."].listed == 2


def test_a_class_that_is_never_detected_scores_nothing_and_its_videos_tie():
    scores = class_scores(LABELS, FOUND, SECONDS, 0.5, complete=True)["a wave"]
    assert (scores.precision, scores.recall, scores.best_f1, scores.average_precision[0.1]) == (0, 0, 0, 0)
    assert scores.video_average_precision == pytest.approx(100 / 3)


def test_a_class_without_events_has_only_false_alarms(capsys):
    scores = class_scores(LABELS, [fall("b", 0, 5, 0.7)], {"b": 900, "c": 1800}, 0.5)
    assert scores["A fall."].false_alarms_per_hour == 4 and math.isnan(scores["A fall."].recall)
    assert scores["A fall."].as_dict()["recall"] is None
    assert mean_scores(scores)["false/hour"] == 2
    print_classes("Held out", scores)
    assert capsys.readouterr().out.splitlines()[2].split() == ["0", *"-" * 9, "4.0", "A", "fall."]


def test_drawing_a_video_twice_is_as_having_two_of_it():
    twins = [*LABELS, Label(4, "a fall", "twin", LABELS[0].spans)]
    found = FOUND + [fall("twin", it.start, it.end, it.score) for it in FOUND if it.video == "a"]
    expected = class_scores(twins, found, SECONDS | {"twin": 900}, 0.5, complete=True)["A fall."]
    drawn = match_classes(LABELS, FOUND, SECONDS, complete=True)["A fall."].scores(0.5, np.array([2, 1, 1]))
    assert drawn == expected
