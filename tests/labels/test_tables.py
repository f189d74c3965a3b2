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


def test_every_read_says_which_columns_and_unit_it_used(table, caplog):
    caplog.set_level("INFO", "whenabouts")
    table("File,Caption,start_ms,end_ms\na,x,1000,2000\n")
    (line,) = caplog.messages
    assert line.endswith(
        "video from 'File', query from 'Caption', start from 'start_ms', end from 'end_ms'; times are milliseconds"
    )


@pytest.mark.parametrize("lengths", [(8, 18, 12), (9, 19, 12), (8400, 18400, 11800), (8.4, 18.4, 3), (8, 18, "NA")])
def test_lengths_cut_no_span_however_they_are_written(table, lengths):
    text = "video,query,start,end,duration\na,x,1.4,9.8,{}\nb,y,2.2,20.6,{}\nc,z,3.3,15.1,{}\n".format(*lengths)
    read = table(text)
    assert [(it.spans[0].end, it.duration) for it in read] == [(9.8, None), (20.6, None), (15.1, None)]


def test_a_known_duration_beats_a_column(table, tmp_path):
    (tmp_path / "known.csv").write_text("video,duration\na,60\n")
    read = table("video,query,start,end,video duration\na,x,1,9,5\nb,x,1,9,8\n", durations=tmp_path / "known.csv")
    assert [(it.spans, it.duration) for it in read] == [(((1, 9),), 60), (((1, 8),), 8)]


def test_fractions_of_a_day_are_named_and_can_be_read(table):
    text = "video,query,start,end\na,x,0.000717593,0.000810185\n"
    with pytest.raises(WhenaboutsError, match="fractions of a day: add `time_unit='days'`"):
        table(text)
    assert table(text, time_unit="days")[0].spans == ((62, 70),)


def workbook(path, hidden=(), merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


HEADER = ["video", "query", "start", "end"]


def test_a_formula_that_was_never_computed_is_named_unless_it_is_unused(tmp_path):
    with pytest.raises(WhenaboutsError, match=r"row 2: the formula in C2 and D2 was never computed; open .* save it"):
        labels.read(workbook(tmp_path, one=[HEADER, ["a", "x", "=1+1", "=2+2"]]))
    path = workbook(tmp_path, one=[[*HEADER, "length"], ["a", "x", 1, 2, "=D2-C2"]])
    assert gist(labels.read(path)) == [("a", "x", ((1, 2),))]


def test_sheets_and_rows_that_are_not_read_are_named(tmp_path):
    survey = labels.check(
        workbook(
            tmp_path,
            hidden=["old"],
            new=[HEADER, ["a", "x", 1, 2], ["a", "#N/A", 3, 4]],
            old=[HEADER, ["a", "x", 7, 9]],
            day2=[["Datei", "Satz", "Anfang", "Ende"], ["clip", "y", 7, 9]],
            empty=[],
        )
    )
    assert gist(survey.labels) == [("a", "x", ((1, 2),))]
    assert [(it.place, it.cause[:45]) for it in survey.problems] == [
        ("sheet 'new' row 3", "the query is #N/A, which a formula gives when"),
        ("sheet 'old'", "it is hidden; unhide it to have it read"),
        ("sheet 'day2'", "it has no column for the video among 'Datei',"),
    ]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    rows = [["May"], HEADER, ["a", "x", 1, 2], [None, "y", 3, 4], [], ["b", "z", 5, 6]]
    read = labels.read(workbook(tmp_path, merged=["A1:D1", "A3:A5"], one=rows))
    assert [(label.video, label.query) for label in read] == [("a", "x"), ("a", "y"), ("b", "z")]


@pytest.mark.parametrize(
    ("unit", "times"),
    [("ss.msec", "1.5,4.0"), ("hh:mm:ss.ms", "00:00:01.500,00:00:04.000"), ("msec", "1500,4000")],
)
@pytest.mark.parametrize("is_chosen", [False, True])
def test_the_headers_of_elans_table_give_their_units(table, unit, times, is_chosen):
    columns = {"start": f"Begin Time - {unit}", "end": f"End Time - {unit}"}
    text = f"{','.join(columns.values())},Annotation,File\n{times},gate opens,a.mp4\n"
    assert gist(table(text, columns=columns if is_chosen else {})) == [("a.mp4", "gate opens", ((1.5, 4),))]


def test_a_count_of_days_is_not_blamed_on_a_spreadsheet(table):
    with pytest.raises(WhenaboutsError, match="write seconds"):
        table("video,query,start,end\na,x,0 days 00:00:01,0 days 00:00:04\n")


def test_the_line_about_markers_names_the_stand_in_column_and_no_made_up_rate(table, tmp_path, caplog):
    (tmp_path / "durations.csv").write_text("video,duration\na.mp4,12\n")
    caplog.set_level("INFO", "whenabouts")
    with pytest.raises(WhenaboutsError, match="need their rate"):
        table("Marker Name,Description,In,Out\ngate,,00:00:01:12,00:00:04:00\n", durations=tmp_path / "durations.csv")
    assert "a blank query from 'Marker Name'; times are timecodes at an unknown rate" in caplog.text
