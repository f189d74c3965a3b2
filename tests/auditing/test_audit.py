import json
import re
from dataclasses import replace

import numpy as np
import pytest
from made_audits import audit_of
from planted_events import THINGS, plant

import whenabouts
from whenabouts import labels
from whenabouts.auditing.flagging import boundary_reason
from whenabouts.auditing.results import Audit
from whenabouts.core.spans import Span, label_iou
from whenabouts.labels.changes import with_spans
from whenabouts.labels.label import Label
from whenabouts.labels.noise import corrupt_labels


def audit(planted, given, **changes):
    return whenabouts.audit(given, features=planted.features, settings=planted.settings | changes)


def test_the_command_ranks_explains_and_corrects(tmp_path, command):
    planted = plant(tmp_path, videos=70)
    hasty = corrupt_labels(planted.labels[:70], "random", 0.6, seed=0)
    given = [
        replace(label, extra={"Annotator": "Al" if label.qid < 70 else "Bo"}) for label in hasty + planted.labels[70:]
    ]
    file = planted.file(given)
    original = file.read_bytes()
    outcome = command("audit", file, *planted.options, "--out", tmp_path / "audit")
    assert outcome.status == 0 and file.read_bytes() == original
    assert outcome.out.index("  Al:") < outcome.out.index("  Bo:")

    rows = [json.loads(line) for line in (tmp_path / "audit/audit.jsonl").read_text().splitlines()]
    assert [row["suspicion"] for row in rows] == sorted((row["suspicion"] for row in rows), reverse=True)
    bad = {label.qid for label in given if label_iou(label.spans, planted.labels[label.qid].spans) < 0.5}
    flagged = {row["qid"] for row in rows if row["flagged"]}
    assert len(flagged & bad) > 0.85 * len(flagged | bad)

    corrected = labels.read(tmp_path / "audit/corrected.jsonl")
    moved = [(new, old) for new, old in zip(corrected, given, strict=True) if new.spans != old.spans]
    assert len(moved) > len(bad) / 2
    assert all(new.extra == {**old.extra, "original_windows": [list(old.spans[0])]} for new, old in moved)
    assert np.mean([label_iou(new.spans, planted.labels[new.qid].spans) for new, _ in moved]) > 0.85
    assert Audit.load(tmp_path / "audit").labels == given
    assert (tmp_path / "audit/report.html").stat().st_size > 1000

    again = command("audit", tmp_path / "audit/corrected.jsonl", *planted.options, "--out", tmp_path / "audit")
    assert again.status == 2 and "also an input" in again.err


@pytest.mark.parametrize("shared_space", [False, True])
def test_a_second_occurrence_is_no_error_but_a_missing_or_contradicted_one_is(tmp_path, shared_space):
    planted = plant(tmp_path, videos=70, seconds=40, twice=True, shared_space=shared_space)
    first, elsewhere = planted.labels[1], planted.labels[2]
    given, absent = [*planted.labels, replace(first, qid="contradicts", spans=elsewhere.spans)], range(3, 33, 3)
    for qid in absent:
        there = {label.query for label in given[qid : qid + 3]}
        given[qid] = replace(given[qid], query=next(thing for thing in THINGS if thing not in there))
    findings = {finding.label.qid: finding for finding in audit(planted, given).findings}
    flagged = {qid for qid, finding in findings.items() if finding.flagged}
    assert findings["contradicts"].reason == "contradicts another label"
    assert {"contradicts"} < flagged <= {*absent, "contradicts"}
    assert len({*absent} & {*list(findings)[:11]}) >= (10 if shared_space else 6)
    if shared_space:
        told = {(findings[qid].reason, findings[qid].suggested) for qid in flagged - {"contradicts"}}
        assert told == {("sentence not in this video", ())}


@pytest.mark.parametrize("share", [0.5, 1])
def test_a_systematic_lag_is_reported(tmp_path, share):
    planted = plant(tmp_path, videos=50, shared_space=True)
    summary = audit(planted, corrupt_labels(planted.labels, "lag", share, seed=0), epochs=3).summary
    assert summary.lag_share == pytest.approx(share, abs=0.12) and summary.lag_seconds == pytest.approx(4, abs=1)


def test_a_label_in_the_wrong_part_of_a_long_video_is_sent_to_the_right_one(tmp_path):
    planted = plant(tmp_path, videos=12, seconds=900, shared_space=True, signal=2)
    true = planted.labels[0].spans[0]
    astray = replace(planted.labels[0], spans=(Span((true.start + 450) % 890, (true.start + 450) % 890 + 5),))
    worst = audit(planted, [astray, *planted.labels[1:]]).findings[0]
    assert (worst.label, worst.reason) == (astray, "wrong place") and label_iou(worst.suggested, [true]) > 0.5


def test_sentences_that_recur_in_one_long_video_can_be_judged(tmp_path):
    planted = plant(tmp_path, videos=4, seconds=600, events=60, shared_space=True)
    waiting = [replace(label, spans=()) for label in planted.labels[60::60]]
    summary = audit(planted, planted.labels[:60] + waiting, epochs=2).summary
    assert not summary.too_weak and summary.judges_recall > 80 and summary.flagged == 0


def test_a_second_correction_keeps_the_first_original():
    label = Label(0, "x", "v", (Span(1, 2),))
    assert with_spans(with_spans(label, (Span(3, 4),)), (Span(5, 6),)).extra == {"original_windows": [[1, 2]]}


def test_one_label_cannot_be_audited(tmp_path):
    planted = plant(tmp_path, videos=1)
    with pytest.raises(whenabouts.WhenaboutsError, match="too few"):
        audit(planted, planted.labels[:1], epochs=1)


@pytest.mark.parametrize(
    ("span", "reason"),
    [
        ((2, 20), "starts early"),
        ((17, 21), "starts late"),
        ((10, 13), "ends early"),
        ((9, 40), "ends late"),
        ((20, 30), "wrong place"),
    ],
)
def test_reasons(span, reason):
    assert boundary_reason([Span(*span)], [Span(10, 20)]) == reason


def test_every_row_comes_back_and_the_unjudged_are_listed(tmp_path, command):
    planted = plant(tmp_path, videos=70)
    hasty = corrupt_labels(planted.labels, "random", 0.15, seed=0)
    rows = [f"{label.video};{label.query};{label.spans[0].start:.2f};{label.spans[0].end:.2f}" for label in hasty]
    rows[3:3] = ["v0;bread;6.00;1.00", "unplugged;cat;14.00;18.00", "v1;;1.00;2.00", "v1;cat;;", "v2;cat;40.00;41.00"]
    lines = ["Clip;Caption;In;Out;Annotator", *(f"{row};p{at % 2}@example.org" for at, row in enumerate(rows))]
    (file := tmp_path / "labels.csv").write_text("\n".join(lines) + "\n")
    assert command("audit", file, *planted.options, "--skip-missing", "--out", tmp_path / "audit").status == 0

    findings = [json.loads(line) for line in (tmp_path / "audit/audit.jsonl").read_text().splitlines()]
    corrected = {finding["place"] for finding in findings if finding["corrected"]}
    back = (tmp_path / "audit/corrected.csv").read_text().splitlines()
    places = [finding["place"].split()[0] for finding in findings]
    pairs = enumerate(zip(back, lines, strict=True), 1)
    assert {f"{places[0]} {at}" for at, (new, old) in pairs if not new.startswith(old)} == corrected != set()
    records = [json.loads(line) for line in (tmp_path / "audit/corrected.jsonl").read_text().splitlines()]
    assert len(records) == len(rows)
    assert [record.get("relevant_windows") for record in records[3:8]] == [
        [[6, 1]],
        [[14, 18]],
        [[1, 2]],
        None,
        [[40, 41]],
    ]

    page = (tmp_path / "audit/report.html").read_text(encoding="utf-8")
    causes = "is reversed", "is missing or unreadable", "is blank", "no times yet", "after the video ends"
    listed = re.findall(r'<tr><td class="text">\w+ (\d+)</td><td class="text">(.*)</td>', page)
    assert [(int(at), cause in text) for (at, text), cause in zip(listed, causes, strict=True)] == [
        (at, True) for at in range(5, 10)
    ]
    assert "example.org" not in page


def test_an_audit_from_another_machine_or_release_can_be_run_again(tmp_path):
    planted = plant(tmp_path, videos=12)
    audit_of(planted.labels, {}).save(tmp_path / "audit")  # not by the verb, so no list knows its files
    settings = planted.settings | {"epochs": 1}
    again = whenabouts.audit(planted.file(), out=tmp_path / "audit", features=planted.features, settings=settings)
    assert Audit.load(tmp_path / "audit").findings == again.findings
