import csv
import datetime

import openpyxl
import pytest

from whenabouts import WhenaboutsError, labels
from whenabouts.labels.options import Reading

CLEAN = [("a.mp4", "a dog runs, fast", ((1.5, 62.5),)), ("b.mp4", "café door opens", ((0, 3),))]


def gist(read):
    return [(label.video, label.query, label.spans) for label in read]


@pytest.fixture
def table(tmp_path):
    def read(text, name="labels.csv", **reading):
        (tmp_path / name).write_bytes(text.encode())
        return labels.read(tmp_path / name, Reading(**reading))

    return read


@pytest.mark.parametrize(
    "text",
    [
        'video,query,start,end\na.mp4,"a dog runs, fast",1.5,62.5\nb.mp4,café door opens,0,3\n',
        "\ufeffEnd Time;Sentence;Start (s);File Name\r\n62,5;a dog runs, fast;1,5;a.mp4\r\n"
        ";;;\r\n3;café door opens;0;b.mp4",
        "sep=;\nMy labels, May\n\nvid;text;from;to;;\na.mp4;a dog runs, fast;00:00:01,500;00:01:02,500;;\n"
        "b.mp4;café door opens;0:00;0:03;;\n",
        "video\tcaption\tstart_ms\tend_ms\na.mp4\ta dog runs, fast\t1500\t62500\nb.mp4\tcafé door opens\t0\t3000\n",
        'video, query, start, end\na.mp4, "a dog runs, fast", 1.5 s, 1:02.5\nb.mp4, café door opens, 0, 12:00:03 AM\n',
    ],
)
def test_however_it_was_saved_a_table_gives_the_same_labels(table, text):
    assert gist(table(text)) == CLEAN


def test_workbook_with_a_title_clock_cells_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Labels")
    sheet.append(["May"])
    sheet.append(["Video", "Description", "Start", "End"])
    sheet.append(["a.mp4", "a dog runs, fast", 1.5, datetime.time(0, 1, 2, 500_000)])
    sheet.append([])
    sheet.append(["b.mp4", "café door opens", 0, datetime.timedelta(seconds=3)])
    book.save(tmp_path / "labels.xlsx")
    read = labels.read(tmp_path / "labels.xlsx")
    assert gist(read) == CLEAN
    assert read[1].place == "sheet 'Labels' row 5"


def test_other_headers_are_mapped_and_other_columns_carried(table):
    text = "Datei,Was,Anfang,Ende,Wer\na,x,1,2,Ann\n"
    (label,) = table(text, columns={"video": "Datei", "query": "was", "start": "Anfang", "end": "Ende"})
    assert (label.video, label.query, label.spans, label.extra) == ("a", "x", ((1, 2),), {"Wer": "Ann"})


def test_a_typed_time_that_a_spreadsheet_stretched(table):
    text = "video,query,start,end,duration\na,x,01:02:00,01:10:00,90\na,y,00:05:00,00:20:00,90\n"
    with pytest.raises(WhenaboutsError, match="time_unit='mm:ss'"):
        table(text)
    assert [label.spans for label in table(text, time_unit="mm:ss")] == [((62, 70),), ((5, 20),)]


def test_a_column_of_span_lengths_is_not_the_videos_duration(table):
    read = table("video,query,start,end,duration\na,x,10,14,4\na,y,1,3,2\n")
    assert [(label.spans, label.duration) for label in read] == [(((10, 14),), None), (((1, 3),), None)]


def test_thousands_marks_and_timecodes(table):
    assert table("video;query;start;end\na;x;999,5;1.234,5\n")[0].spans == ((999.5, 1234.5),)
    assert table("video,query,start,end\na,x,00:00:01:05,00:00:02:00\n", fps=25)[0].spans == ((1.2, 2),)


def test_rows_under_one_qid_are_one_label(table):
    read = table("qid,video,query,start,end\n7,a,x,1,2\nb,a,y,,\n7,a,x,5,6\n")
    assert [(label.qid, label.spans) for label in read] == [(7, ((1, 2), (5, 6))), ("b", ())]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,query,start,end\na,x,1,5,2,5\n", "line 2: there are more cells"),
        ("video,query,start,end\na,x,1,2\na,x,01-May,9\n", "line 3: .* made a date"),
        ("video;query;start;end\na;x;1,5;1.234\n", "line 2: '1.234' may hold"),
        ('video,query,start,end\na,x,900,"1,234"\n', "line 2: '1,234' may hold"),
        ("video,query,start,end\na,x,1\n", "line 2: the end is blank"),
        ('video,query,start,end\na,"x,1,2\na,y,3,4\n', "line 2: a quote is left open"),
        ("video,what,start,end\na,x,1,2\n", "columns={'query': 'HEADER'}"),
        ("video,query,Anfang,Ende\na,x,1,2\n", "columns={'start': 'HEADER'}"),
        ("video,query,start,end,start\na,x,1,2,3\n", "two columns named 'start'"),
        ("video,query,start_frame,end_frame\na,x,1,2\n", "`fps`"),
        ("qid,video,query,start,end\n1,a,x,1,2\n1,a,y,1,2\n", "line 3: qid 1 is a duplicate of the one at line 2"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(table, text, cause):
    with pytest.raises(WhenaboutsError, match=cause):
        table(text)


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("video,query,start,end\na,café,1,2\n".encode("cp1252"))
    with pytest.raises(WhenaboutsError, match="not UTF-8"):
        labels.read(tmp_path / "a.csv")


def test_no_written_cell_is_a_formula(tmp_path):
    labels.write([labels.Label("+1", "=SUM(A1)", "-abc", extra={"@who": "=2"})], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as stream:
        header, row = csv.reader(stream)
    assert (header[-1], row) == ("'@who", ["'+1", "'-abc", "'=SUM(A1)", "", "", "", "'=2"])


@pytest.mark.parametrize(("header", "cell"), [("Time range", "0:01-0:02"), ("relevant_windows", '"[[1, 2]]"')])
def test_both_times_in_one_column_do_not_pass_for_no_times(tmp_path, header, cell):
    (tmp_path / "a.csv").write_text(f"video,query,{header}\na,x,{cell}\n")
    with pytest.raises(WhenaboutsError, match="no column for the start"):
        labels.read(tmp_path / "a.csv")


def test_a_column_named_like_one_of_ours_survives_in_json_lines(tmp_path):
    (tmp_path / "a.csv").write_text("video,vid,query,start,end,video_duration,duration\na.mp4,17,x,1,2,30,short\n")
    labels.convert(tmp_path / "a.csv", tmp_path / "a.jsonl")
    (label,) = labels.read(tmp_path / "a.jsonl")
    assert (label.video, label.duration) == ("a.mp4", 30)
    assert label.extra == {"other vid": "17", "other duration": "short"}
