import csv
import datetime
import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from whenabouts import labels
from whenabouts.core.spans import Span, clock_text
from whenabouts.labels.changes import Change
from whenabouts.labels.handing_back import hand_back
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.reading import parse


def rows_of(path, reading):
    return [row for label in parse(path, reading)[1] if isinstance(label, Label) for row in label.rows]


def corrected(path, moves, columns=None, **reading):
    """The file handed back with its nth rows at new spans. The videos are not at hand for that."""
    rows = rows_of(path, Reading(**reading))
    changes = {rows[n].place: Change(rows[n].spans, tuple(map(Span._make, moves[n])), columns or {}) for n in moves}
    out = path.with_stem("corrected")
    hand_back(path, Reading(**reading | {"durations": None}), changes, out)
    return out


@pytest.fixture
def back(tmp_path):
    def run(text, moves, columns=None, **reading):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return corrected(tmp_path / "a.csv", moves, columns, **reading).read_bytes().decode()

    return run


SPELLINGS = [
    (lambda time: f"{time:g}", {}),
    (lambda time: f"{time:.2f}".replace(".", ","), {}),
    (lambda time: clock_text(time, 2), {}),
    (lambda time: clock_text(time, 3, with_hours=True), {}),
    (lambda time: f"{time * 1000:.0f}", {"time_unit": "milliseconds"}),
    (lambda time: f"01:{int(time // 60):02}:{int(time % 60):02}:{int(time % 1 * 24):02}", {"fps": 24}),
]
AWKWARD = ["=1+1", "-1", "'", '"', ",", ";", "\t", "\n", "\r\n", "é", "007", "a b", "|", "#N/A", "<&>"]
notes = st.lists(st.sampled_from(AWKWARD), max_size=3).map("".join)
quarters = st.tuples(st.integers(0, 400), st.integers(1, 80)).map(lambda it: (it[0] / 4, sum(it) / 4))


@st.composite
def messy_tables(draw):
    """Rows of cells, whose first label is sound; the index of its row; and how to read and spell the times."""
    spell, reading = draw(st.sampled_from(SPELLINGS))
    header = draw(st.permutations(["File", "Caption", "Begin", "Finish", "Notes", "Who"]))
    rows = [*draw(st.sampled_from([[], [["May, 2nd"], []]])), header]
    first = len(rows)
    for fault in [None, *draw(st.lists(st.sampled_from([None, "reversed", "mute", "untimed", "blank"]), max_size=6))]:
        span = draw(quarters) if len(rows) > first else (0.25, 1)
        start, end = ("", "") if fault == "untimed" else map(spell, span[:: -1 if fault == "reversed" else 1])
        cells = {"File": "a.mp4", "Caption": "" if fault == "mute" else "x" + draw(notes), "Notes": draw(notes)}
        rows.append([(cells | {"Begin": start, "Finish": end}).get(it, "-") * (fault != "blank") for it in header])
    return rows, first, reading, spell


def expected(rows, first, spell, span):
    new = {"Begin": spell(span[0]), "Finish": spell(span[1])}
    row = [new.get(name, cell) for name, cell in zip(rows[first - 1], rows[first], strict=True)]
    return [*rows[:first], row, *rows[first + 1 :]]


@given(
    table=messy_tables(),
    span=quarters,
    delimiter=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_text_table_comes_back_byte_for_byte_but_for_the_corrected_times(
    table, span, delimiter, line_end, quoting, encoding
):
    def saved(rows):
        stream = io.StringIO()
        csv.writer(stream, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows(rows)
        return stream.getvalue().encode(encoding)

    rows, first, reading, spell = table
    reading = reading | {"encoding": "cp1252" if encoding == "cp1252" else None}
    with TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        path.write_bytes(saved(rows))
        assert corrected(path, {}, **reading).read_bytes() == saved(rows)
        assert corrected(path, {0: [span]}, **reading).read_bytes() == saved(expected(rows, first, spell, span))
        text = corrected(path, {0: [(0.25, 1)]}, {"why": "=late"}, **reading).read_bytes().decode(encoding)
    cells = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    assert [row[:6] for row in cells] == rows
    assert [row[6:] for row in cells[first - 1 : first + 1]] == [["why"], ["'=late"]]


@settings(max_examples=25)
@given(table=messy_tables(), span=quarters)
def test_a_workbook_comes_back_with_only_the_corrected_times_changed(table, span):
    def cells(path):
        return [[cell or "" for cell in row] for row in openpyxl.load_workbook(path).active.iter_rows(values_only=True)]

    rows, first, reading, spell = table
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    with TemporaryDirectory() as folder:
        book.save(path := Path(folder, "a.xlsx"))
        assert corrected(path, {}, **reading).read_bytes() == path.read_bytes()
        assert cells(corrected(path, {0: [span]}, **reading)) == expected(cells(path), first, spell, span)


@pytest.mark.parametrize(
    ("old", "new", "reading"),
    [
        ("1,2", "3.25,64", {}),
        ("1.0,2.0", "3.25,64.0", {}),
        ("1.5 s,2 s", "3.25 s,64 s", {}),
        ("00:01,00:02", "00:03.25,01:04", {}),
        ("12:00:01 AM,12:00:02 AM", "12:00:03.25 AM,12:01:04 AM", {}),
        ("00:01:00,00:02:00", "00:00:03.25,01:04:00", {"time_unit": "mm:ss"}),
        ("20,40", "65,1280", {"time_unit": "frames", "fps": 20}),
        ("0.00001,0.00002", "0.0000376157,0.0007407407", {"time_unit": "days"}),
        ("01;00;01;00,01;00;02;00", "01;00;03;07,01;01;04;00", {}),
    ],
)
def test_a_time_is_spelt_as_its_column_spells_them(back, old, new, reading):
    table = "video,query,start,end\na,x,{}\n"
    assert back(table.format(old), {0: [(3.25, 64)]}, **reading) == table.format(new)


def test_rows_under_one_qid_keep_their_cells_and_rows_can_go_or_be_repeated(back):
    table = 'qid,video,query,start,end,who\r\n1,a,x,1,2,Ana\r\n1,a,x,5,6,"Bo\nb"\r\n\r\n2,a,y,1,2,Cy\r\n3,a,z,,,Di'
    assert back(table, {1: [(5, 7), (8, 9)], 2: [], 3: [(1, 2)]}) == (
        'qid,video,query,start,end,who\r\n1,a,x,1,2,Ana\r\n1,a,x,5,7,"Bo\nb"\r\n1,a,x,8,9,"Bo\nb"\r\n\r\n3,a,z,1,2,Di'
    )


def test_our_columns_follow_theirs_and_are_not_added_twice(back):
    once = back("video;query;start;end;who\na;x;1,5;2\na;y;3;4;Bo\n", {0: [(1.5, 2)]}, {"score": 0.5})
    assert once == "video;query;start;end;who;score\na;x;1,5;2;;0,5\na;y;3;4;Bo;\n"
    assert back(once, {0: [(1.5, 2)]}, {"score": 0.25}) == once.replace("0,5", "0,25")


def test_boris_gets_its_offsets_back(back):
    head = "Observation id,Source,Media duration (s),Behavior,Behavior type,Time,Media file name\n"
    row = "o,player #1:a.mp4;b.mp4,180.000;360.000,{},{},{:.3f},b.mp4\n"

    def table(start, call, stop):
        return (
            head
            + row.format("eat", "START", start)
            + row.format("call", "POINT", call)
            + row.format("eat", "STOP", stop)
        )

    assert back(table(200, 205, 210), {0: [(21, 32.5)], 1: [(26, 28)]}) == table(201, 207, 212.5)
    assert back(table(200, 205, 210), {0: []}) == head + row.format("call", "POINT", 205)
    assert back(table(170, 205, 210), {0: [(171, 180)], 1: [(0, 32)]}) == table(171, 205, 212)


def test_via_keeps_both_times_in_one_cell(back):
    table = (
        '# CSV_HEADER = metadata_id,file_list,temporal_coordinates,metadata\n"1","[""a.mp4""]","{}","{{""k"":""x""}}"'
    )
    assert back(table.format("[1.5,4]"), {0: [(2.25, 4)]}) == table.format("[2.25,4]")
    assert back(table.format("[0.2]"), {0: [(-0.3, 2)]}) == table.format("[0.0,2.0]")


def test_a_workbook_keeps_its_types_styles_results_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["video", "query", "start", "end"])
    sheet.append(["a", "x", datetime.time(0, 1, 2), "=E2+70"])
    sheet.append([None, "y", 3, "=E3+70"])
    sheet.append(["b", "z", 5, 6])
    sheet.merge_cells("A2:A3")
    sheet["C2"].font = sheet["D1"].font = Font(bold=True)
    book.create_sheet("notes").append(["keep me"])
    book.save(tmp_path / "plain.xlsx")
    # As Excel saves it: with results, and a filled-down formula in its first cell only.
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as saved:
        for name in plain.namelist():
            xml = plain.read(name).replace(b"<v />", b"<v>70</v>").replace(b"<v></v>", b"<v>70</v>")
            xml = xml.replace(b"<f>E2", b'<f t="shared" ref="D2:D3" si="0">E2')
            saved.writestr(name, xml.replace(b"<f>E3+70</f>", b'<f t="shared" si="0"/>'))
    out = corrected(tmp_path / "a.xlsx", {0: [(63, 71.5)], 2: [(5, 7), (8, 9)]}, {"why": "=late"})
    book = openpyxl.load_workbook(out)
    assert list(book.active.values) == [
        ("video", "query", "start", "end", "why"),
        ("a", "x", datetime.time(0, 1, 3), 71.5, "'=late"),
        (None, "y", 3, "=E3+70", None),
        ("b", "z", 5, 7, "'=late"),
        ("b", "z", 8, 9, "'=late"),
    ]
    assert book.active["C2"].font.bold and book.active["E1"].font.bold
    assert (str(book.active.merged_cells), book["notes"]["A1"].value) == ("A2:A3", "keep me")
    assert [label.spans[0] for label in labels.read(out)] == [(63, 71.5), (3, 70), (5, 7), (8, 9)]


@pytest.mark.parametrize(
    ("headers", "cells", "named"),
    [
        ("start,end,Duration (s)", "1.4,9.8,8", "'Duration (s)'"),
        ("start,end,duration_ms", "1.4,9.8,8400", "'duration_ms'"),
        ("start,end,Length", "0:01.4,0:09.8,0:08.4", "'Length'"),
        ("start,end,start_frame,stop_frame", "1.4,9.8,84,588", "'start_frame' and 'stop_frame'"),
        ("start,end,duration,score", "1.4,9.8,60,8.4", None),
    ],
)
def test_cells_that_repeat_a_corrected_time_stay_and_are_named(back, caplog, headers, cells, named):
    text = f"video,query,{headers}\na,x,{cells}\nb,y,{cells}\n"
    assert back(text, {0: [(1.4, 7.8)]}) == text.replace("9.8", "7.8", 1)
    warnings = [message for message in caplog.messages if "out of date" in message]
    assert [message.partition(" of ")[2] for message in warnings] == [f"{named} is out of date in 1 row"] * bool(named)
