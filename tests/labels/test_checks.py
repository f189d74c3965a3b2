import json
import logging

import pytest
from generated_videos import write_video
from PIL import Image

from whenabouts import WhenaboutsError, labels
from whenabouts.labels import limits
from whenabouts.labels.options import Reading


def line(qid, *windows, query="x", duration=30):
    return json.dumps({"qid": qid, "query": query, "vid": "a", "duration": duration, "relevant_windows": windows})


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "labels.jsonl").write_text("\n".join(lines))
        return tmp_path / "labels.jsonl"

    return save


FAULTY = [
    line(0, [1, 31]),
    line(1, [30, 32]),
    line(2, [5, 4], [6, 7]),
    line(3, [5, 5]),
    line(4, [float("nan"), 5]),
    line(5, [1, 2], query=" "),
    line(6),
    line(7, [-0.2, 500]),
]


def test_clips_and_leaves_out_and_says_so(saved, caplog):
    caplog.set_level(logging.INFO, "whenabouts")
    read = labels.read(saved(*FAULTY))
    assert {label.qid: label.spans for label in read} == {0: ((1, 30),), 2: ((6, 7),), 6: (), 7: ((0, 30),)}
    for said in (
        "line 2: left out: the span 30 to 32 starts after",
        "line 3: left out: the span 5 to 4 is reversed",
        "line 4: left out: the span 5 to 5 has no length",
        "line 5: left out: the span nan to 5",
        "line 6: left out: the sentence is blank",
        "line 8: doubtful",
        "clipped 1 span",
    ):
        assert said in caplog.text


def test_check_lists_every_problem_in_one_pass(saved, command, tmp_path):
    path = saved(*FAULTY, "{cut off", line(0, [1, 2]))
    outcome = command("labels", "check", path, "--format", "json", "--plot", tmp_path / "spread.png")
    report = json.loads(outcome.out)
    assert outcome.status == 2
    assert [report[key] for key in ("labels", "without_spans", "clipped", "left_out", "errors")] == [4, 1, 1, 5, 2]
    assert [problem["place"] for problem in report["problems"]] == [f"line {n}" for n in (1, 2, 3, 4, 5, 6, 8, 9, 10)]
    assert Image.open(tmp_path / "spread.png").width > 1000


def test_check_passes_a_usable_file_and_shows_names_as_text(saved, command):
    outcome = command("labels", "check", saved(line(0, [1, 2]), line(1, [3, 2])))
    assert (outcome.status, outcome.out.splitlines()[0]) == (0, "line 2: left out: the span 3 to 2 is reversed")
    outcome = command("labels", "check", saved(line("\x1b[2J", [1, 2]), line("\x1b[2J", [1, 2])))
    assert "\\x1b[2J" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("scale", "unit", "reading"), [(1000, "milliseconds", {}), (25, "frames", {"fps": 25})], ids=["ms", "frames"]
)
def test_the_wrong_unit_is_named_and_the_right_one_cures_it(saved, scale, unit, reading):
    path = saved(*(line(qid, [qid * scale, (qid + 7) * scale]) for qid in range(9)))
    with pytest.raises(WhenaboutsError, match=f"time_unit='{unit}'"):
        labels.read(path)
    assert labels.read(path, Reading(time_unit=unit, **reading))[2].spans == ((2, 9),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (line(0, query="x" * 10_001), "over the limit of 10,000"),
        ('{"query": "x", "vid": "a", "deep": ' + "[" * 5000 + "]" * 5000 + "}", "nested deeper than the limit"),
        (line(0, [1, 2], duration=-1), "the duration is -1"),
        (line(0, [1, 2, 3]), r"\[start, end\] pair"),
        (line(0) + "\n" + line(1, duration=90), "line 2: 'a' lasts 90 s here and 30 s earlier"),
        ("", "no usable labels"),
    ],
    ids=["sentence", "nesting", "duration", "pair", "two durations", "empty"],
)
def test_refusals(saved, text, cause):
    with pytest.raises(WhenaboutsError, match=cause):
        labels.read(saved(text))


def test_a_file_over_the_limit_is_refused_unread(saved, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(WhenaboutsError, match="over the limit"):
        labels.read(saved(line(0)))


def test_convert_never_replaces_its_input(saved, command):
    path = saved(*FAULTY)
    assert command("labels", "convert", path, path).status == 2
    assert path.read_text() == "\n".join(FAULTY)


def test_convert_takes_the_reading_options(tmp_path, command):
    (tmp_path / "in.csv").write_text("video,Was,start,end\na,x,50,100\n")
    options = "--column", "query=Was", "--time-unit", "frames", "--fps", 25
    assert command("labels", "convert", tmp_path / "in.csv", tmp_path / "out.jsonl", *options).status == 0
    written = json.loads((tmp_path / "out.jsonl").read_text())
    assert written == {"qid": 0, "query": "x", "vid": "a", "relevant_windows": [[2, 4]]}


def test_check_goes_on_past_a_video_that_cannot_be_read(tmp_path, command):
    (tmp_path / "broken.mp4").write_text("not a video")
    write_video(tmp_path / "good.mp4", seconds=6)
    (tmp_path / "a.csv").write_text("video,query,start,end\nbroken,x,1,2\ngood,y,1,2\ngood,z,7,8\n")
    outcome = command("labels", "check", tmp_path / "a.csv", "--videos", tmp_path)
    assert outcome.status == 0
    assert "broken.mp4: not a video" in outcome.err
    assert "line 4: left out: the span 7 to 8 starts after the video ends" in outcome.out


def test_a_bad_span_is_named_by_its_own_row_where_rows_share_a_qid(tmp_path):
    (tmp_path / "a.csv").write_text("qid,video,sentence,start,end\nq,v,x,1,3\nq,v,x,9,5\n")
    assert [problem.place for problem in labels.check(tmp_path / "a.csv").problems] == ["line 3"]
