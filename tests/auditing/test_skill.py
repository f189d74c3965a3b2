import json
import re
from dataclasses import replace

import pytest
from planted_events import THINGS, plant

import whenabouts
from whenabouts.core.spans import Span


@pytest.mark.parametrize("shared_space", [False, True])
def test_on_random_features_nothing_is_claimed_anywhere(tmp_path, command, shared_space):
    planted = plant(tmp_path, videos=30, signal=0, shared_space=shared_space)
    file = planted.file([replace(label, extra={"annotator": "Al"}) for label in planted.labels], "labels.csv")
    outcome = command("audit", file, *planted.options, "--set=epochs=3", "--out", tmp_path / "audit")
    assert outcome.status == 0 and "cannot tell" in outcome.out and "%" not in outcome.out

    summary = json.loads((tmp_path / "audit/summary.json").read_text())
    claims = "too_weak", "bad_share", "flagged", "corrected", "lag_share", "shift_by", "labellers", "worst_videos"
    assert [summary[key] for key in claims] == [True, None, 0, 0, 0, None, [], []]
    findings = map(json.loads, (tmp_path / "audit/audit.jsonl").read_text().splitlines())
    assert {finding["reason"] for finding in findings} == {"cannot tell"}
    assert (tmp_path / "audit/corrected.csv").read_bytes() == file.read_bytes()
    page = (tmp_path / "audit/report.html").read_text(encoding="utf-8").partition("<main>")[2]
    assert "cannot tell" in page and not re.search(r"\d%", page)


def test_guessing_the_time_from_the_sentence_is_no_skill(tmp_path):
    planted = plant(tmp_path, videos=60, signal=0)
    usual = {thing: Span(0, 8) if number % 2 else Span(24, 32) for number, thing in enumerate(THINGS)}
    given = [replace(label, spans=(usual[label.query],)) for label in planted.labels]
    summary = whenabouts.audit(given, features=planted.features, settings=planted.settings | {"epochs": 6}).summary
    assert summary.judges_recall > 75  # a constant span finds half
    assert summary.too_weak and summary.bad_share is None
