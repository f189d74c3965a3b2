"""A review's link to the user's own file."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
from made_audits import audit_of_file

ELSEWHERE = ("wrong place", [(7.0, 9.0)])
CUES = "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>a dog</i>\r\n\r\n2\r\n00:00:04,000 --> 00:00:03,000\r\nreversed\r\n"


@pytest.fixture
def audited(tmp_path, client):
    """Audit a file of this text into the same folder as before, and return a client of its review."""

    def audit(name, text, suspects=None, **reading):
        (tmp_path / name).write_bytes(text.encode())
        audit_of_file(tmp_path / name, suspects or {}, **reading).save(tmp_path / "audit")
        return client(audit=tmp_path / "audit")

    return audit


def decide(api, qid, action, **more):
    [key] = [row["key"] for row in api.get("/api/review/labels").json() if row["qid"] == qid]
    assert api.post("/api/review/decisions", json={"key": key, "action": action, **more}).status_code == 201


def actions(api):
    return {row["qid"]: row["decision"]["action"] for row in api.get("/api/review/labels").json() if row["decision"]}


def export(api, format="original", **options):
    return api.get("/api/review/export", params={"format": format, **options})


def test_the_users_file_comes_back_though_it_and_the_corrections_are_gone(audited, client, tmp_path):
    audited("v.srt", CUES, {0: ELSEWHERE})
    corrected = (tmp_path / "audit/corrected.srt").read_bytes()
    for name in "v.srt", "audit/corrected.srt", "audit/corrected.jsonl":
        (tmp_path / name).unlink()
    api = client(audit=(tmp_path / "audit").rename(tmp_path / "moved"))
    assert (api.get("/api/review").json()["file"], api.get("/api/review/labels").json()[0]["place"]) == (
        "v.srt",
        "line 2",
    )
    assert (export(api).content, export(api, corrections=True).content) == (CUES.encode(), corrected)
    assert corrected.decode() == CUES.replace("01,000 --> 00:00:02", "07,000 --> 00:00:09")
    decide(api, 0, "adjust", spans=[[1, 2.5]])
    assert export(api).text == CUES.replace("02,000", "02,500")
    assert 'filename="reviewed.srt"' in export(api).headers["content-disposition"]
    assert [json.loads(line)["query"] for line in export(api, "jsonl").text.splitlines()] == ["a dog", "reversed"]


def test_a_folder_comes_back_as_a_zip(client, tmp_path):
    (tmp_path / "all/day").mkdir(parents=True)
    (tmp_path / "all/day/v.srt").write_bytes(CUES.encode())
    audit_of_file(tmp_path / "all", {0: ELSEWHERE}).save(tmp_path / "audit")
    archive = zipfile.ZipFile(io.BytesIO(export(client(audit=tmp_path / "audit"), corrections=True).content))
    assert archive.read("day/v.srt") == (tmp_path / "audit/corrected/day/v.srt").read_bytes() != CUES.encode()


def test_an_audit_of_a_list_has_no_file_to_give_back(client, audit):
    answer = export(client(audit=audit))
    assert (answer.status_code, "no copy of a label file" in answer.text) == (400, True)


MESSY = (
    "Ticket;File;Caption;Begin;Finish;Notes\n"
    "T0;a.mp4;a plane;0:00.20;0:03.20;-1\n"
    "T1;a.mp4;a rocket;0:16.70;0:12.50;reversed\n"
    "T2;a.mp4;;0:15.46;0:18.96;blank\n"
    "T3;a.mp4;a boat;0:01.10;0:07.10;=1+1\n"
)


@pytest.mark.parametrize("format", ["csv", "original"])
def test_a_table_comes_back_with_only_the_decided_times_changed(audited, format):
    api = audited("messy.csv", MESSY, {0: ELSEWHERE, 3: ELSEWHERE})
    decide(api, 0, "keep")
    assert export(api, format).text == MESSY
    decide(api, 3, "accept")
    expected = MESSY.replace("0:01.10;0:07.10", "0:07.00;0:09.00")
    assert [line.split(";")[:6] for line in export(api, format).text.splitlines()] == [
        line.split(";") for line in expected.splitlines()
    ]


@pytest.mark.parametrize(("name", "separator"), [("multi.csv", ","), ("multi.tsv", "\t")])
def test_rows_that_share_a_qid_keep_their_own_cells(audited, name, separator):
    table = "qid,video,sentence,start,end,annotator\nq,v,x,1,3,Ana\nr,v,y,1,3,Cy\nq,v,x,17,19,Bo\n"
    api = audited(name, table.replace(",", separator))
    decide(api, "q", "adjust", spans=[[1, 3], [16, 19]])
    rows = [line.split(",") for line in export(api, "csv").content.decode("utf-8-sig").splitlines()]
    start, annotator = rows[0].index("start"), rows[0].index("annotator")
    assert {row[annotator]: float(row[start]) for row in rows[1:]} == {"Ana": 1, "Cy": 1, "Bo": 16}
    first = json.loads(export(api, "jsonl").text.splitlines()[0])
    assert [(row["annotator"], row["relevant_windows"]) for row in first["rows"]] == [
        ("Ana", [[1, 3]]),
        ("Bo", [[16, 19]]),
    ]


def lines(*queries):
    return "".join(json.dumps({"vid": "v", "query": query, "relevant_windows": [[1, 2]]}) + "\n" for query in queries)


def test_decisions_on_identical_rows_follow_them_into_a_later_audit(audited):
    api = audited("a.jsonl", lines("twin", "twin", "single"))
    for qid, action in enumerate(["keep", "drop", "drop"]):
        decide(api, qid, action)
    api = audited("a.jsonl", lines("new", "twin", "twin", "single", "single"), {2: ELSEWHERE})
    assert (actions(api), api.get("/api/review").json()["stray"]) == ({1: "keep", 2: "drop", 3: "drop"}, 0)
    assert export(api).text == lines("new", "twin", "single")
    decide(api, 2, "accept")
    assert actions(api) == {1: "keep", 2: "accept", 3: "drop"}


def test_a_copy_that_was_dropped_does_not_take_another_with_it(audited):
    decide(api := audited("a.jsonl", lines("x", "x", "x")), 0, "drop")
    assert export(audited("a.jsonl", export(api).text)).text == lines("x", "x")


@pytest.fixture
def first_format(tmp_path):
    """An audit and two decisions as version 0.1.0 stored them. The first two labels say the same."""
    said = {"query": "x", "vid": "v", "relevant_windows": [[1.0, 2.0]]}
    rows = [{"qid": 0, **said, "duration": 30.0}, {"qid": 1, **said, "duration": 30.0, "by": "Bo"}]
    rows += [{"qid": 2, "query": "y", "vid": "v", "relevant_windows": [[7.0, 9.0]], "original_windows": [[1.0, 2.0]]}]
    finding = {"suspicion": 0.9, "flagged": True, "reason": "wrong place", "suggested_windows": [[7.0, 9.0]]}
    findings = [{"qid": qid, **finding, "corrected": qid == 2, **said, "query": "xxy"[qid]} for qid in (2, 1, 0)]
    numbers = "labels flagged corrected bad_share lag_share lag_seconds judges_recall blind_recall"
    summary = dict.fromkeys(numbers.split(), 1) | {"too_weak": False, "worst_videos": [], "labellers": []}
    for name, records in ("corrected.jsonl", rows), ("audit.jsonl", findings):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    (tmp_path / "summary.json").write_text(json.dumps({"format_version": 1, **summary, "video_files": {}}))
    with closing(sqlite3.connect(tmp_path / "review.sqlite")) as database:
        database.executescript("""
            CREATE TABLE decisions (id INTEGER PRIMARY KEY AUTOINCREMENT, made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
                key TEXT NOT NULL, action TEXT NOT NULL, spans TEXT NOT NULL, label TEXT NOT NULL);
            INSERT INTO decisions (key, action, spans, label) VALUES
                ('f03d4ac2e6e78d571f299dd7', 'drop', '[]', '{"qid": 1}'),
                ('2bbdcd5573277c366dace829', 'adjust', '[[3.0, 4.0]]', '{"qid": 2}');
            PRAGMA user_version = 1;
        """)
    return tmp_path


def test_an_audit_of_the_first_format_opens_with_its_decisions(client, first_format):
    api = client(audit=first_format)
    assert actions(api) == {1: "drop", 2: "adjust"}
    assert [json.loads(line)["relevant_windows"] for line in export(api, "jsonl").text.splitlines()] == [
        [[1, 2]],
        [[3, 4]],
    ]


def test_it_opens_without_its_corrections_too(client, first_format, caplog):
    (first_format / "corrected.jsonl").unlink()
    assert actions(client(audit=first_format))[2] == "adjust"
    assert "only the judged labels" in caplog.text
