import json
from dataclasses import replace

import openpyxl
import pytest

from whenabouts import WhenaboutsError, labels
from whenabouts.auditing import given
from whenabouts.core.spans import Span
from whenabouts.labels.changes import row_changes
from whenabouts.labels.handing_back import hand_back
from whenabouts.labels.label import Label
from whenabouts.labels.noise import corrupt_labels
from whenabouts.labels.options import Reading

MARKED = [
    Label(0, "a fall", "a", (Span(1, 4), Span(30, 33)), 60, wrong=(Span(10, 12.5), Span(20, 22))),
    Label(1, "a wave", "a", duration=60, wrong=(Span(5, 6),)),
    Label(2, "a fall", "b", duration=60, absent=True),
]
HEADER = "video,query,start,end,Absent,Wrong windows\n"


def table(tmp_path, rows, header=HEADER):
    (path := tmp_path / "labels.csv").write_text(header + rows, encoding="utf-8")
    return path


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.tsv", "out.json"])
def test_marks_survive_every_format_that_holds_them(tmp_path, name):
    assert labels.write(MARKED, tmp_path / name) == 3
    assert labels.read(tmp_path / name) == MARKED
    counts = labels.check(tmp_path / name).counts()
    assert (counts["absent"], counts["wrong_windows"], counts["without_spans"]) == (1, 3, 0)


@pytest.mark.parametrize("to", ["vtt", "label-studio"])
def test_other_formats_say_what_they_left_out(tmp_path, caplog, to):
    assert labels.write(MARKED, tmp_path / "out", to) == 1
    assert "left out 1 absent mark and 3 wrong spans" in caplog.text


def test_yes_and_no_as_people_write_them(tmp_path):
    cells = ["yes", "TRUE", "1", "x", " Y ", "WAHR", "no", "FALSE", "0", ""]
    read = labels.read(table(tmp_path, "".join(f"v{at},fall,,,{cell},\n" for at, cell in enumerate(cells))))
    assert [label.absent for label in read] == [True] * 6 + [False] * 4
    assert labels.read(table(tmp_path, "a,fall,-,n/a,yes,\n"))[0].absent
    with pytest.raises(WhenaboutsError, match="line 2: absent is 'maybe'"):
        labels.read(table(tmp_path, "a,fall,,,maybe,\n"))


@pytest.mark.parametrize(
    "cell",
    [
        "1.5-4; 62-68",
        "1.5-4,62-68",
        "1,5 - 4;62 - 68;",
        "1.5 s to 4 s and 1:02 to 1:08",
        "0:01.5\N{EN DASH}0:04\n1:02\N{EN DASH}1:08",
        "[[1.5,4],[62, 68]]",
        "(1.5, 4), (62-68)",
    ],
)
def test_wrong_spans_as_people_type_them(tmp_path, cell):
    assert labels.read(table(tmp_path, f'a,fall,,,,"{cell}"\n'))[0].wrong == ((1.5, 4), (62, 68))


@pytest.mark.parametrize("cell", ["12", "2-Jan", "2026-01-02", "1-2-3", "[[1,2,3]]", "later", "yes"])
def test_a_cell_that_holds_no_spans_is_named(tmp_path, cell):
    with pytest.raises(WhenaboutsError, match=r"line 2: .*wrong"):
        labels.read(table(tmp_path, f'a,fall,,,,"{cell}"\n'))


def test_a_yes_makes_the_rows_own_span_wrong_and_rows_of_a_qid_merge(tmp_path):
    [label] = labels.read(table(tmp_path, "7,a,fall,1,2,,no\n7,a,fall,5,6,,x\n7,a,fall,,,,8-9\n", "qid," + HEADER))
    assert (label.spans, label.wrong) == (((1, 2),), ((5, 6), (8, 9)))


def test_wrong_spans_have_the_unit_and_origin_of_the_others(tmp_path):
    path = table(tmp_path, "a,fall,0,1000,2000-3000\n", "video,query,start_ms,end_ms,wrong_windows\n")
    assert labels.read(path)[0].wrong == ((2, 3),)
    path = table(tmp_path, "a,fall,,,,01:00:02:00-01:00:03:00\nb,fall,,,yes,\n")
    assert labels.read(path, Reading(fps=25))[0].wrong == ((2, 3),)
    (path := tmp_path / "a.jsonl").write_text('{"query": "fall", "vid": "a", "wrong_windows": [[50, 75]]}')
    assert labels.read(path, Reading(time_unit="frames", fps=25))[0].wrong == ((2, 3),)


def test_wrong_spans_are_clipped_like_spans():
    survey = labels.check([replace(MARKED[1], wrong=(Span(9, 8), Span(55, 61)))])
    assert survey.labels[0].wrong == ((55, 60),)
    assert survey.problems[0].cause == "the wrong span 9 to 8 is reversed"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,fall,1,2,yes,\n", "line 2: the query is marked absent, yet it has the span 1 to 2"),
        ("a,fall,1,2,,\na,Fall,,,yes,\n", "line 3: the query is marked absent, yet line 2 has"),
        ("a,fall,1,2,,1-2\n", "line 2: 1 to 2 is marked wrong, yet it has"),
    ],
)
def test_contradictions_are_named_by_row(tmp_path, rows, message):
    with pytest.raises(WhenaboutsError, match=message):
        labels.read(table(tmp_path, rows))


def test_a_span_inside_a_wrong_one_wins(tmp_path, caplog):
    assert labels.read(table(tmp_path, "a,fall,12,14,,10-20; 13.5-30\n"))[0].wrong == ((13.5, 30),)
    assert "the mark is not used" in caplog.text


def test_label_studios_choices(tmp_path):
    results = [
        {"id": "r", "type": "labels", "value": {"start": 1, "end": 2, "labels": ["fall"]}},
        {"id": "r", "type": "choices", "value": {"start": 1, "end": 2, "choices": ["Wrong"]}},
        {"id": "s", "type": "choices", "from_name": "absent", "value": {"choices": ["wave"]}},
    ]
    (path := tmp_path / "a.json").write_text(
        json.dumps([{"data": {"video": "a.mp4"}, "annotations": [{"result": results}]}])
    )
    read = [(it.query, it.video, it.spans, it.wrong, it.absent) for it in labels.read(path)]
    assert read == [("fall", "a.mp4", (), ((1, 2),), False), ("wave", "a.mp4", (), (), True)]


@pytest.mark.parametrize("kind", ["moved", "random", "swapped", "removed"])
def test_noise_spares_labels_that_only_say_no_and_contradicts_none(kind):
    for seed in range(30):
        noisy = corrupt_labels(MARKED, kind, 1, seed)
        assert noisy[2] == MARKED[2] and not labels.check(noisy).problems


@pytest.mark.parametrize("name", ["in.jsonl", "in.csv", "in.json", "in.xlsx"])
@pytest.mark.parametrize("decided", [(), (Span(2, 5), Span(30, 33), Span(40, 41))])
def test_handing_back_keeps_the_marks_even_of_a_dropped_label(tmp_path, name, decided):
    source, out = tmp_path / name, tmp_path / f"out.{name}"
    if name == "in.xlsx":
        book = openpyxl.Workbook()
        book.active.append(["qid", *HEADER.strip().split(","), "video duration"])
        book.active.append([0, "a", "a fall", 1, 4, None, "10-12.5; 20-22", 60])
        book.active.append([0, "a", "a fall", 30, 33, False, None, 60])
        book.active.append([1, "a", "a wave", 5, 6, None, "x", 60])
        book.active.append([2, "b", "a fall", None, None, True, None, 60])
        book.save(source)
    else:
        labels.write(MARKED, source)
    first = labels.read(source)[0]
    changes = zip(first.rows, row_changes(first, first.spans, decided), strict=True)
    hand_back(source, Reading(), {row.place: change for row, change in changes}, out)
    assert [replace(it, extra={}) for it in labels.read(out)] == [replace(MARKED[0], spans=decided), *MARKED[1:]]


def test_an_audit_stores_the_marks(tmp_path):
    given.save(given.given_of(MARKED, MARKED, (), None), MARKED, tmp_path / "given.zip")
    stored, usable = given.load(tmp_path / "given.zip")
    assert usable == MARKED
    assert {problem.cause for problem in stored.unjudged} == {"it says only where the query is not"}
