import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from planted_events import plant

from whenabouts import labels
from whenabouts.auditing.lag import lag_between
from whenabouts.core.spans import Span

DURATIONS = np.full((100, 1), 60.0)


def spans(random, latest=40):
    return random.uniform(10, latest, (100, 1)) + random.uniform(3, 7, (100, 1)) * [0, 1]


def test_a_lag_in_every_label_is_named_and_the_printed_step_cures_it(tmp_path, command):
    planted = plant(tmp_path, videos=8, shared_space=True)
    true = [replace(label, duration=None) for label in planted.labels if label.spans[0].end < 29]
    file = planted.file([replace(label, spans=(Span(*np.add(label.spans[0], 2.5)),)) for label in true], "my lag.csv")
    outcome = command("audit", file, *planted.options, "--set=epochs=2", "--out", tmp_path / "audit")
    assert "run late, by about 2.5 s" in outcome.out and "weak" not in outcome.out and "%" not in outcome.out
    summary = json.loads((tmp_path / "audit/summary.json").read_text())
    assert [summary[key] for key in ("shift_by", "too_weak", "bad_share", "corrected")] == [-2.5, False, None, 0]
    assert "shifted.csv --by -2.5" in (tmp_path / "audit/report.html").read_text(encoding="utf-8")

    assert command(*shlex.split(outcome.out.splitlines()[-1])[1:]).status == 0
    assert labels.read(tmp_path / "audit/shifted/my lag.csv") == true


@pytest.mark.parametrize("seconds", [2.5, -2.5, 9])
def test_a_lag_is_measured_through_imprecise_and_stray_answers(seconds):
    random = np.random.default_rng(0)
    truth = spans(random)
    answers = truth + random.normal(0, 1, truth.shape)
    answers[:25] = spans(random)[:25]
    lag = lag_between(truth + seconds, answers, DURATIONS, 1)
    assert lag.share > 0.75 and lag.seconds == pytest.approx(seconds, abs=0.3)


def test_no_lag_is_seen_in_loose_labels_or_by_answers_that_know_nothing():
    random = np.random.default_rng(0)
    truth = spans(random)
    assert lag_between(truth, truth, DURATIONS, 1) is None
    assert lag_between(truth + random.normal(0, 2, (100, 1)), truth, DURATIONS, 1) is None
    assert lag_between(spans(random, 12) + 30, spans(random, 12), DURATIONS, 1) is None
