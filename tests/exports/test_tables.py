import csv
import io
from pathlib import Path

from whenabouts import labels
from whenabouts.core.moments import Moment
from whenabouts.exports.clips import clip_name
from whenabouts.exports.tables import render
from whenabouts.labels.formats.subtitles import read_cues

MOMENTS = [Moment("b.mp4", 3725.0, 3730.5, 0.91), Moment("b.mp4", 2.0, 9.0, 0.6, "words", "=1+1 \x1b[2J")]


def test_the_table_is_aligned_and_cannot_steer_a_terminal():
    assert render(MOMENTS, "table", "q").splitlines() == [
        "score      start        end  video  matched",
        " 0.91  1:02:05.0  1:02:10.5  b.mp4  picture",
        " 0.60     0:02.0     0:09.0  b.mp4  words: =1+1 \\x1b[2J",
    ]


def test_csv_holds_no_formula_and_reads_back_as_labels(tmp_path):
    text = render(MOMENTS, "csv", '-a "dog", barking')
    assert list(csv.DictReader(io.StringIO(text)))[1]["words"].startswith("'=")
    (tmp_path / "found.csv").write_text(text)
    read = [(label.query, span) for label in labels.read(tmp_path / "found.csv") for span in label.spans]
    assert read == [('-a "dog", barking', (3725, 3730.5)), ('-a "dog", barking', (2, 9))]


def test_webvtt_is_in_order_of_time_and_holds_no_markup(tmp_path):
    (tmp_path / "b.vtt").write_text(render(MOMENTS, "vtt", "<b>a --> b"))
    assert read_cues(tmp_path / "b.vtt") == [((2, 9), "<b>a --> b"), ((3725, 3730.5), "<b>a --> b")]


def test_clip_names_are_harmless():
    name = clip_name(Moment(f"/films/-rf $(x) café {'é' * 300}.mp4", 62.5, 69.0, 1.0))
    assert name.startswith("rf-x-café-é")
    assert name.endswith("_00-01-02.5_00-01-09.0.mp4")
    assert Path(name).name == name
    assert len(name.encode()) < 255
