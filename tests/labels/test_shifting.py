import pytest

from whenabouts import WhenaboutsError, labels

TABLE = "Clip;Query;In;Out;X\r\na;opens;{};-1\r\na;back;9,0;4,0;\r\nb;waits;;;\r\nb;early;0,5;2,0;x\r\nb;cut;{};\r\n"
SUBTITLES = "1\n00:00:{} --> 00:{}\nA door <i>opens</i>\n"
ROW = '{{"vid": "a",  "query": "x", "duration": 30, "relevant_windows": [[{}]]'


@pytest.mark.parametrize(
    ("name", "text", "before", "after"),
    [
        ("a.csv", TABLE, ("10,1;14,3", "1,0;6,0"), ("7,6;11,8", "0,0;3,5")),
        ("a.srt", SUBTITLES, ("10,100", "01:01,000"), ("07,600", "00:58,500")),
        ("a.txt", "AO8RW {}##a door opens.\n", ("10.1 14.3",), ("7.6 11.8",)),
    ],
)
def test_only_the_times_change(tmp_path, name, text, before, after):
    (tmp_path / name).write_bytes(text.format(*before).encode())
    labels.shift(tmp_path / name, tmp_path / "new" / name, by=-2.5)
    assert (tmp_path / "new" / name).read_bytes().decode() == text.format(*after)


def test_spans_stay_in_the_video_and_those_that_cannot_are_named(tmp_path, command):
    (file := tmp_path / "a.jsonl").write_text("".join(ROW.format(span) + "}\n" for span in ("20, 29", "28, 30")))
    outcome = command("labels", "shift", file, tmp_path / "b.jsonl", "--by", 3)
    assert "moved 1 row by +3 s" in outcome.err
    assert [label.spans for label in labels.read(tmp_path / "b.jsonl")] == [((23, 30),), ((28, 30),)]
    assert "1 span not moved" in outcome.err and "line 2" in outcome.err


@pytest.mark.parametrize(
    ("out", "by", "cause"),
    [
        ("a.jsonl", 1, "also an input"),
        ("b.csv", 1, "suffix"),
        ("b.jsonl", float("nan"), "seconds to add"),
        ("b.jsonl", -2500, "no span"),
        ("other.jsonl", 1, "something else"),
    ],
)
def test_refusals_lose_nothing(tmp_path, out, by, cause):
    (tmp_path / "a.jsonl").write_text(ROW.format("20, 29") + "}\n")
    (tmp_path / "other.jsonl").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(WhenaboutsError, match=cause):
        labels.shift(tmp_path / "a.jsonl", tmp_path / out, by=by)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
