"""Handing back the formats that are not tables."""

import codecs
import json

import pympi
import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st

from whenabouts import WhenaboutsError, labels
from whenabouts.core.spans import Span
from whenabouts.labels.changes import Change, row_changes
from whenabouts.labels.editing import Several, edited_json
from whenabouts.labels.handing_back import hand_back
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading

READING = Reading(fps=10)


def elan(annotations, slots=(1000, 2000, 4000, 6000), header='TIME_ORIGIN="0"', more=""):
    aligned = "".join(
        f'\n  <ANNOTATION>\n   <ALIGNABLE_ANNOTATION ANNOTATION_ID="a{number}" TIME_SLOT_REF1="ts{start}"\n'
        f'    TIME_SLOT_REF2="ts{end}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>'
        for number, (start, end, text) in enumerate(annotations, 1)
    )
    times = "".join(f'\n  <TIME_SLOT TIME_SLOT_ID="ts{at}" TIME_VALUE="{ms}"/>' for at, ms in enumerate(slots, 1))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- mine -->\n<ANNOTATION_DOCUMENT VERSION="3.0" FORMAT="3.0"\n'
        ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="EAFv3.0.xsd">\n'
        f' <HEADER><MEDIA_DESCRIPTOR MEDIA_URL="v.mp4" {header}/></HEADER>\n <TIME_ORDER>{times}\n </TIME_ORDER>\n'
        f' <TIER TIER_ID="e" LINGUISTIC_TYPE_REF="t">{aligned}\n </TIER>{more}\n</ANNOTATION_DOCUMENT>\n'
    )


def studio(*values):
    results = [{"id": name, "type": "labels", "value": value} for name, value in zip("ab", values, strict=True)]
    return json.dumps([{"id": 1, "data": {"video": "v.mp4"}, "annotations": [{"result": results}]}], indent=1)


def ego4d_query(text, start, end):
    return {"query": text, "clip_start_sec": start, "clip_end_sec": end}


# Each holds "café" from 1 to 2 s and "rain" from 4 to 6 s. Then comes the end of the second, before and after 7.5 s.
FILES = {
    "a.jsonl": (
        '{"vid":"v",  "query":"caf\\u00e9","relevant_windows":[[1.00,2e0]], "n": 1.10}\n\n'
        '{"query": "rain", "vid": "v", "relevant_windows": [[4.00, 6]], "original_windows": []}',
        "6]]",
        "7.5]]",
    ),
    "list.json": (
        '[\n\t{"vid": "v", "query": "café", "start": 1, "end": 2},\n'
        '\t{"vid": "v", "query": "rain", "original_windows": [], "start": "4", "end": "6"}\n]\n',
        '"6"',
        '"7.5"',
    ),
    "sta.txt": ("v 1 2##café\nv  4.00 6.0 ##rain\n", "6.0", "7.5"),
    "v.srt": (
        "1\n00:00:01,000 --> 00:00:02,000\n<i>café</i>\n\n2\n0:00:04,0 --> 00:00:06,000\nrain",
        "06,000",
        "07,500",
    ),
    "v.vtt": (
        "WEBVTT\n\nNOTE mine\n\n00:01.000 --> 00:02.000\ncafé\n\nlast\n00:04.000 --> 00:06.000 align:start\nrain\n",
        "06.000",
        "07.500",
    ),
    "a.eaf": (elan([(1, 2, "café"), (3, 4, "rain")]), "6000", "7500"),
    "captions.json": (
        '{"v": {"duration": 90.0, "timestamps": [[1, 2], [4, 6]], "sentences": ["café", "rain"], "by": ["a", "b"]}}',
        "6]]",
        "7.5]]",
    ),
    "tacos.json": (
        '{"v": {"fps": 20, "num_frames": 900, "timestamps": [[20, 40], [80, 120]], "sentences": ["café", "rain"]}}',
        "120",
        "150",
    ),
    "frames.json": (
        studio(
            *({"ranges": [{"start": a, "end": b}], "labels": [c]} for a, b, c in [(11, 20, "café"), (41, 60, "rain")])
        ),
        "60",
        "75",
    ),
    "seconds.json": (
        studio({"start": 1, "end": 2, "labels": ["café"]}, {"start": 4, "end": 6, "labels": ["rain"]}),
        '"end": 6',
        '"end": 7.5',
    ),
    "createml.json": (
        '[{"video": "v", "label": "café", "start": 1, "end": 2}, '
        '{"video" : "v", "label" : "rain", "start" : "0:4", "end" : "0:6"}]',
        "0:6",
        "0:07.500",
    ),
    "youcook.json": (
        '{"database": {"v": {"duration": 90, "annotations": '
        '[{"segment": [1, 2], "sentence": "café"}, {"segment": [4, 6], "sentence": "rain"}]}}}',
        "6]",
        "7.5]",
    ),
    "nlq.json": (
        '{"videos": [{"clips": [{"clip_uid": "v", "annotations": [{"language_queries": '
        f"{json.dumps([ego4d_query('café', 1, 2), ego4d_query('rain', 4, 6)])}}}]}}]}}]}}",
        "6}",
        "7.5}",
    ),
    "via.json": (
        '{"attribute":{"1":{"aname":"act"}},"file":{"1":{"fname":"v"}},"view":{"1":{"fid_list":["1"]}},"metadata":'
        '{"1_a":{"vid":"1","z":[1,2],"av":{"1":"café"}},"1_b":{"vid":"1","z":[4,6],"av":{"1":"rain"}}}}',
        "6]",
        "7.5]",
    ),
}
each_format = pytest.mark.parametrize("name", FILES)


def handed_back(source, moves, reading=READING):
    """`moves` gives new spans by the label's position."""
    read, out = labels.read(source, reading), source.parent / "out" / source.name
    changes = {read[at].place: Change(read[at].spans, tuple(map(Span._make, spans))) for at, spans in moves.items()}
    hand_back(source, reading, changes, out)
    return out


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def spans_in(path):
    return [(label.query, *span) for label in labels.read(path, READING) for span in label.spans]


@each_format
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_the_corrected_time_changes(tmp_path, name, ending):
    text, old, new = FILES[name]
    source = saved(tmp_path / name, "\ufeff" + text.replace("\n", ending))
    assert handed_back(source, {}).read_bytes() == source.read_bytes()
    assert source.read_bytes().count(old.encode()) == 1
    assert handed_back(source, {1: [(4, 7.5)]}).read_bytes() == source.read_bytes().replace(old.encode(), new.encode())


@each_format
@pytest.mark.parametrize("at", [0, 1])
@pytest.mark.parametrize("spans", [[], [(2.5, 3), (3.1, 3.9)]])
def test_a_label_is_dropped_or_given_more_spans(tmp_path, name, at, spans):
    expected = [[("café", 1, 2)], [("rain", 4, 6)]]
    expected[at] = [(expected[at][0][0], *span) for span in spans]
    assert spans_in(handed_back(saved(tmp_path / name, FILES[name][0]), {at: spans})) == expected[0] + expected[1]


def test_json_lines_keep_their_unit_and_remember_the_first_times(tmp_path):
    source = saved(tmp_path / "a.jsonl", '{"vid":"v","query":"x","relevant_windows":[[1000,2000],[5000,9000]]}\n')
    out = handed_back(source, {0: [(1, 2), (5.5, 9)]}, Reading(time_unit="milliseconds"))
    assert out.read_text() == (
        '{"vid":"v","query":"x","relevant_windows":[[1000,2000],[5500,9000]],'
        '"original_windows":[[1000, 2000], [5000, 9000]]}\n'
    )


@pytest.mark.parametrize(("mark", "encoding"), [(b"", "windows-1252"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_the_encoding_stays(tmp_path, mark, encoding):
    text, old, new = FILES["v.srt"]
    (source := tmp_path / "v.srt").write_bytes(mark + text.encode(encoding))
    out = handed_back(source, {1: [(4, 7.5)]}, Reading(encoding=None if mark else encoding))
    assert out.read_bytes() == mark + text.replace(old, new).encode(encoding)


def test_another_parser_reads_the_repeated_cue(tmp_path):
    out = handed_back(saved(tmp_path / "v.vtt", FILES["v.vtt"][0]), {1: [(4, 5), (3700, 3701)]})
    assert [(cue.start, cue.text) for cue in webvtt.read(str(out))][1:] == [
        ("00:00:04.000", "rain"),
        ("01:01:40.000", "rain"),
    ]


def test_ego4d_times_go_on_agreeing(tmp_path):
    more = '"clip_end_sec": 6, "video_end_sec": 106.02, "video_end_frame": 3181'
    source = saved(tmp_path / "nlq.json", FILES["nlq.json"][0].replace('"clip_end_sec": 6', more))
    assert '"clip_end_sec": 7, "video_end_sec": 107.02, "video_end_frame": 3211' in (
        handed_back(source, {1: [(4, 7)]}).read_text()
    )


def test_in_elan_a_neighbour_that_shares_a_slot_stays_and_the_origin_is_taken_off(tmp_path, caplog):
    source = saved(tmp_path / "a.eaf", elan([(1, 2, "café"), (2, 3, "rain")], header='TIME_ORIGIN="500"'))
    out = handed_back(source, {0: [(1.5, 2)]})
    assert pympi.Elan.Eaf(str(out)).get_annotation_data_for_tier("e") == [(1000, 1500, "café"), (2000, 4000, "rain")]
    assert "overlaps" not in caplog.text
    handed_back(source, {0: [(1.5, 3)]})
    assert "tier 'e' annotation a1 now overlaps the next one" in caplog.text


def test_in_elan_a_translation_shares_its_parents_times_and_outlives_it(tmp_path):
    german = (
        '<TIER TIER_ID="de" PARENT_REF="e"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a9" ANNOTATION_REF="a1">'
        "<ANNOTATION_VALUE>Regen</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>"
    )
    source = saved(tmp_path / "a.eaf", elan([(1, 2, "rain")], more=german))
    assert spans_in(handed_back(source, {1: [(3, 4)]})) == [("rain", 3, 4), ("Regen", 3, 4)]
    assert spans_in(handed_back(source, {0: []})) == [("Regen", 1, 2)]
    assert spans_in(handed_back(source, {0: [(1, 2), (3, 4)]}))[2:] == [("Regen", 1, 2), ("Regen", 3, 4)]


def test_a_folder_comes_back_file_by_file(tmp_path):
    (tmp_path / "all/day 2").mkdir(parents=True)
    first, second = (saved(tmp_path / "all" / name, FILES["v.srt"][0]) for name in ("day 2/v.srt", "v.srt"))
    out = handed_back(tmp_path / "all", {1: [(4, 7.5)]})
    assert (out / "day 2/v.srt").read_text() == first.read_text().replace("06,000", "07,500")
    assert (out / "v.srt").read_text() == second.read_text()


def test_each_span_goes_back_to_its_own_row_and_clipping_changes_nothing():
    rows = tuple(Label(0, "x", "v", (Span(*span),)) for span in [(20, 35), (9, 8), (-1, 4), (12, 14)])
    label = Label(0, "x", "v", tuple(row.spans[0] for row in rows), 30, merged=rows)
    seen = [Span(20, 30), Span(0, 4), Span(12, 14)]
    assert not any(change.moves for change in row_changes(label, seen, seen))
    changes = row_changes(label, seen, [Span(0, 4), Span(22, 30)])
    assert [change.after for change in changes] == [((22, 35),), ((9, 8),), ((-1, 4),), ()]
    assert [change.drops for change in row_changes(label, seen, [])] == [True, False, True, True]


scalars = st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)
documents = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner))


@given(st.lists(documents, min_size=1), documents, st.integers(0, 2), st.sampled_from([None, 0, 2]), st.data())
def test_edited_json_holds_what_was_asked_for(items, new, copies, indent, data):
    at = data.draw(st.integers(0, len(items) - 1))
    text = json.dumps({"items": items}, indent=indent)
    edited = edited_json(text, lambda document: document["items"].__setitem__(at, Several([new] * copies)))
    assert json.loads(edited) == {"items": [*items[:at], *[new] * copies, *items[at + 1 :]]}


TOKENS = ["", "null", "[]", "{}", '"', "-", "NaN", "0", "\n", ",", ":", '"x"', "true", " "]


@each_format
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(TOKENS)), min_size=1, max_size=2))
def test_a_mutated_file_is_refused_or_comes_back_corrected(tmp_path_factory, name, edits):
    text = FILES[name][0]
    for share, removed, added in edits:
        at = int(share * len(text))
        text = text[:at] + added + text[at + removed :]
    source = saved(tmp_path_factory.getbasetemp() / f"mutated-{name}", text)
    try:
        read = labels.read(source, READING)
    except WhenaboutsError:
        return
    if read[0].spans:
        assert (read[0].query, 0.2, 0.5) in spans_in(handed_back(source, {0: [(0.2, 0.5)]}))
