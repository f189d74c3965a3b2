import json
from dataclasses import replace

import pytest
from made_audits import audit_of

import whenabouts.labels
from whenabouts.core.spans import Span


def decide(api, position, action, **more):
    key = api.get("/api/review/labels").json()[position]["key"]
    return api.post("/api/review/decisions", json={"key": key, "action": action, **more})


def exported(api, **options):
    rows = map(json.loads, api.get("/api/review/export", params=options).text.splitlines())
    return {row["qid"]: row.get("relevant_windows") for row in rows}


def actions(api):
    return {row["qid"]: row["decision"]["action"] for row in api.get("/api/review/labels").json() if row["decision"]}


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_the_export_holds_the_decisions_and_the_users_columns(client, audit, labels, tmp_path, format):
    api = client(audit=audit)
    for position, action in enumerate(["keep", "accept", "drop"]):
        decide(api, position, action)
    decide(api, 3, "adjust", spans=[[13, 99], [1, 2]])
    (file := tmp_path / f"out.{format}").write_bytes(
        client(audit=audit).get(f"/api/review/export?format={format}").content
    )
    assert whenabouts.labels.read(file) == [
        labels[0],
        replace(labels[1], spans=((12, 18),), extra={**labels[1].extra, "original_windows": [[20, 26]]}),
        replace(labels[3], spans=((1, 2), (13, 30)), extra={**labels[3].extra, "original_windows": [[25, 29]]}),
        *labels[4:],
    ]


def test_the_audits_own_corrections_apply_only_when_asked_and_never_over_a_decision(client, audit):
    api = client(audit=audit)
    assert (exported(api)[0], exported(api, corrections=True)[0]) == ([[0, 5]], [[12, 18]])
    decide(api, 0, "keep")
    assert exported(api, corrections=True)[0] == [[0, 5]]


def test_undo_brings_back_the_decision_before_even_after_a_restart(client, audit):
    first = decide(client(audit=audit), 1, "accept").json()
    decide(client(audit=audit), 1, "drop")
    api = client(audit=audit)
    undo = f"/api/review/decisions/{api.get('/api/review').json()['latest']['id']}"
    assert api.delete(undo).status_code == 204
    assert (api.get("/api/review").json()["latest"], exported(api)[1]) == (first, [[12, 18]])
    decide(api, 0, "keep")
    assert (api.delete(undo).status_code, actions(api)) == (404, {0: "keep", 1: "accept"})


def test_the_next_undecided_goes_round(client, audit):
    api = client(audit=audit)
    for position in (0, 2, 3):
        decide(api, position, "keep")
    assert api.get("/api/review/undecided?start=2").json() == {"position": 1}
    decide(api, 1, "keep")
    assert api.get("/api/review/undecided").json() == {"position": None}
    assert api.get("/api/review/undecided?flagged_only=false").json() == {"position": 4}


@pytest.mark.parametrize(
    ("position", "action", "spans"),
    [
        (0, "adjust", None),
        (0, "adjust", [[5, 4]]),
        (0, "adjust", [[31, 35]]),
        (0, "keep", [[1, 2]]),
        (2, "accept", None),
    ],
)
def test_a_senseless_decision_is_refused(client, audit, position, action, spans):
    api = client(audit=audit)
    assert (decide(api, position, action, spans=spans).status_code, actions(api)) == (400, {})


def test_decisions_follow_their_labels_when_the_audit_is_run_again(client, audit, labels):
    api = client(audit=audit)
    decide(api, 0, "drop")
    decide(api, 1, "accept")
    decide(api, 3, "drop")
    # A row is put in front, which shifts every qid; one dropped label is redone; and the suggestions differ.
    again = [replace(labels[4], query="a new row"), *labels[:3], replace(labels[3], spans=(Span(12.0, 17.0),))]
    again = [replace(label, qid=qid) for qid, label in enumerate(again)]
    audit_of(again, {qid: ("wrong place", [(7.0, 9.0)]) for qid in (4, 2, 0)}).save(audit)
    for server in (api, client(audit=audit)):
        assert actions(server) == {1: "drop", 2: "accept"}
        assert exported(server) == {0: [[12, 18]], 2: [[12, 18]], 3: [[1, 3]], 4: [[12, 17]]}
        assert server.get("/api/review").json()["stray"] == 0  # the dropped label has gone, as was decided


def test_a_page_that_shows_an_earlier_audit_cannot_decide_unseen(client, audit, labels):
    api = client(audit=audit)
    seen = api.get("/api/review/labels").json()
    audit_of(labels[1:], {1: ("wrong place", [(7.0, 9.0)])}).save(audit)
    for row in seen[:2]:
        stale = {"key": row["key"], "action": "accept", "spans": row["suggested"]}
        assert api.post("/api/review/decisions", json=stale).status_code == 409
    assert actions(api) == {}


def test_dropping_one_of_two_copies_never_drops_the_other(client, labels, tmp_path):
    twins = [labels[0], replace(labels[0], qid=1)]
    audit_of(twins, {}).save(tmp_path)
    api = client(audit=tmp_path)
    decide(api, 0, "drop")
    assert list(exported(api)) == [1]
    audit_of(twins[:1], {}).save(tmp_path)  # the survivor, numbered afresh
    assert list(exported(api)) == [0]


def test_the_old_audit_stands_while_a_new_one_is_being_written(client, audit):
    api = client(audit=audit)
    (audit / "summary.json").unlink()
    assert (decide(api, 0, "keep").status_code, actions(api)) == (201, {0: "keep"})


def test_a_column_that_holds_nan_does_not_stop_a_review(client, labels, suspects, tmp_path):
    labels[0] = replace(labels[0], extra={"confidence": float("nan")})
    audit_of(labels, suspects).save(tmp_path / "audit")
    assert client(audit=tmp_path / "audit").get("/api/review/labels").json()[0]["extra"] == {"confidence": None}
