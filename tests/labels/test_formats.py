import json
from dataclasses import replace

import pympi
import pytest
import webvtt

from whenabouts import WhenaboutsError, labels
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading


def gist(read):
    return [(label.video, label.query, label.spans, label.duration) for label in read]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("charades-sta/charades_sta_train.txt", 12_404),
        ("charades-sta/charades_sta_test.txt", 3_720),
        ("tacos/train.json", 9_790),
        ("tacos/val.json", 4_436),
        ("tacos/test.json", 4_001),
        ("activitynet/train.json", 37_417),
        ("activitynet/val_1.json", 17_505),
        ("activitynet/val_2.json", 17_031),
        ("qvhighlights/highlight_val_release.jsonl", 1_550),
    ],
)
def test_official_files(shared_data, name, count):
    read = labels.read(shared_data / "official" / name)
    assert len(read) == count
    assert all(0 <= start < end <= label.duration for label in read for start, end in label.spans)


def test_charades_takes_durations_from_the_table_beside_it_or_from_an_option(saved):
    path = saved("sta.txt", "AB12C 24.3 31.4##a person ## sits.\n")
    assert gist(labels.read(path)) == [("AB12C", "a person ## sits.", ((24.3, 31.4),), None)]
    saved("Charades_v1_test.csv", "id,scene,length\nAB12C,Hall,30.5\n")
    assert gist(labels.read(path)) == [("AB12C", "a person ## sits.", ((24.3, 30.5),), 30.5)]
    assert labels.read(path, Reading(durations=saved("d.csv", "video;duration\nAB12C.mp4;0:40\n")))[0].duration == 40


def test_activitynet_charades_cd_and_tacos(saved):
    entry = {"timestamps": [[30, 60]], "sentences": [" He cuts."]}
    document = {"a": entry | {"duration": 99}, "b": entry | {"video_duration": 70}}
    document["c.avi"] = entry | {"fps": 30, "num_frames": 300}
    assert gist(labels.read(saved("set.json", document))) == [
        ("a", "He cuts.", ((30, 60),), 99),
        ("b", "He cuts.", ((30, 60),), 70),
        ("c.avi", "He cuts.", ((1, 2),), 10),
    ]


def test_a_video_listed_twice_is_not_lost(saved):
    entry = '"a": {"duration": 9, "timestamps": [[1, 2]], "sentences": ["x"]}'
    with pytest.raises(WhenaboutsError, match="lists 'a' twice"):
        labels.read(saved("set.json", f"{{{entry}, {entry}}}"))


VTT = """\ufeffWEBVTT - a title

NOTE not a cue

first
01:02.500 --> 01:04.000 align:start
<v Ann>Tom &amp; <i>Jerry</i>
run &lt;3

00:01:05.000 --> 00:01:06.000
1 < 2
"""
SRT = (
    '1\r\n00:01:02,500 --> 00:01:04,000\r\n{\\an8}<font color="red">Tom & Jerry</font>\r\nrun <3\r\n'
    "2\r\n00:01:05,000 --> 00:01:06,000\r\n1 < 2\r\n"
)


@pytest.mark.parametrize(("name", "text"), [("my.clip.vtt", VTT), ("my.clip.SRT", SRT)])
def test_subtitles(saved, name, text):
    assert gist(labels.read(saved(name, text))) == [
        ("my.clip", "Tom & Jerry run <3", ((62.5, 64),), None),
        ("my.clip", "1 < 2", ((65, 66),), None),
    ]


def test_a_cue_may_open_with_a_line_of_one_space(saved):
    captions = (
        "WEBVTT\nKind: captions\n\n00:00:00.160 --> 00:00:02.310 align:start position:0%\n \n"
        "hello<00:00:00.480><c> world</c>\n\n00:00:02.310 --> 00:00:04.000\nagain\n \n\n"
    )
    assert [label.query for label in labels.read(saved("a.vtt", captions))] == ["hello world", "again"]
    emptied = "1\n00:00:01,000 --> 00:00:02,000\n \n2\n00:00:03,000 --> 00:00:04,000\ny\n"
    assert gist(labels.read(saved("a.srt", emptied))) == [("a", "y", ((3, 4),), None)]


def test_a_malformed_cue_is_named(saved):
    with pytest.raises(WhenaboutsError, match="line 6: '00:00:03,000 -> 00:00:04,000' is not a cue's timing"):
        labels.read(saved("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nx\n\n2\n00:00:03,000 -> 00:00:04,000\ny\n"))


def test_written_cues_stay_text_for_another_parser(tmp_path):
    labels.write([Label(0, "<b>a</b> --> b\n\n00:01.000", "v", (Span(1, 2),))], tmp_path / "v.vtt")
    (cue,) = webvtt.read(str(tmp_path / "v.vtt"))
    assert (cue.start, cue.raw_text) == ("00:00:01.000", "&lt;b&gt;a&lt;/b&gt; --&gt; b&#10;&#10;00:01.000")


def test_subtitles_of_several_videos_fill_a_folder_and_stay_in_it(tmp_path):
    many = [Label(qid, "x", video, (Span(1, 2),)) for qid, video in enumerate(["day/a.mp4", "../b"])]
    with pytest.raises(WhenaboutsError, match="to='vtt'"):
        labels.write(many, tmp_path / "all.vtt")
    labels.write(many, tmp_path / "all", "vtt")
    assert [path.name for path in tmp_path.iterdir()] == ["all"]
    assert [label.video for label in labels.read(tmp_path / "all")] == ["%2E%2E%2Fb", "day/a.mp4"]


def test_a_folder_of_subtitles_keeps_everyday_names_and_tells_of_those_it_cannot(tmp_path, caplog):
    videos = ["100% real.mp4", "Screen Recording at 9.41.00\u202fAM.mov"]
    labels.write([Label(qid, "x", video, (Span(1, 2),)) for qid, video in enumerate(videos)], tmp_path / "a", "vtt")
    assert ([label.video for label in labels.read(tmp_path / "a")], caplog.text) == (videos, "")
    labels.write([Label(0, "x", "/films/a.mp4", (Span(1, 2),))], tmp_path / "b", "vtt")
    assert "'/films/a.mp4'" in caplog.text


def test_elan_adds_the_origin_and_lends_times_to_reference_tiers(tmp_path):
    document = pympi.Elan.Eaf()
    document.add_linked_file("file:///films/my%20clip.mp4", mimetype="video/mp4", time_origin=2000)
    document.add_annotation("default", 1000, 2500, "waves")
    document.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    document.add_tier("German", "gloss", "default")
    document.add_ref_annotation("German", "default", 1500, "winkt")
    document.to_file(str(tmp_path / "a.eaf"))
    both = [("my clip.mp4", query, ((3, 4.5),), None) for query in ("waves", "winkt")]
    assert gist(labels.read(tmp_path / "a.eaf")) == both
    assert gist(labels.read(tmp_path / "a.eaf", Reading(tiers=["German"]))) == both[1:]


def region(name, kind, **value):
    return {"id": name, "from_name": f"my-{kind}", "to_name": "film", "type": kind, "value": value}


RANGES = [{"start": 26, "end": 50}]
EXPORT = [
    {
        "id": 7,
        "data": {"video": "/data/upload/3/0a1b2c3d-my%20clip.mp4", "camera": 2},
        "annotations": [
            {"was_cancelled": True, "result": [region("x", "labels", start=5, end=6, labels=["Event"])]},
            {
                "result": [
                    region("r", "timelinelabels", ranges=RANGES, timelinelabels=["Event"]),
                    region("r", "textarea", ranges=RANGES, text=["a dog runs"]),
                    region("s", "labels", start=3.5, end=4, labels=["Event"]),
                    region("s", "textarea", start=3.5, end=4, text=["it barks"]),
                    region("t", "labels", start=8, end=9, labels=["Event"]),
                ]
            },
        ],
        "predictions": [{"model_version": "other", "result": [region("p", "labels", start=0, end=1, labels=["no"])]}],
    }
]


def test_label_studio(saved, caplog):
    path = saved("export.json", EXPORT)
    with pytest.raises(WhenaboutsError, match="`fps`"):
        labels.read(path)
    assert gist(labels.read(path, Reading(fps=25))) == [
        ("my clip.mp4", "a dog runs", ((1, 2),), None),
        ("my clip.mp4", "it barks", ((3.5, 4),), None),
    ]
    assert "task 7 region 't': left out: the sentence is blank" in caplog.text


def test_corrections_go_back_to_label_studio_through_json_lines(saved, tmp_path):
    first, _ = labels.read(saved("export.json", EXPORT), Reading(fps=25))
    labels.write([replace(first, spans=(Span(2, 4),))], tmp_path / "corrected.jsonl")
    labels.convert(tmp_path / "corrected.jsonl", tmp_path / "back.json")
    (task,) = json.loads((tmp_path / "back.json").read_text())
    assert (task["id"], task["data"], "annotations" in task) == (7, EXPORT[0]["data"], False)
    timeline, box = task["predictions"][0]["result"]
    moved = [{"start": 51, "end": 100}]
    assert (timeline["from_name"], timeline["to_name"], timeline["id"]) == ("my-timelinelabels", "film", box["id"])
    assert timeline["value"] == {"ranges": moved, "timelinelabels": ["Event"]}
    assert box["value"] == {"ranges": moved, "text": ["a dog runs"]}


def test_elan_says_who_labelled_each_tier(tmp_path):
    document = pympi.Elan.Eaf()
    document.add_tier("gestures", ann="Ada")
    for tier in ("default", "gestures"):
        document.add_annotation(tier, 1000, 2500, "waves")
    document.to_file(str(tmp_path / "a.eaf"))
    assert [label.extra.get("annotator") for label in labels.read(tmp_path / "a.eaf")] == [None, "Ada"]


def test_label_studio_says_who_labelled_each_region_and_corrections_remember(saved, tmp_path):
    users = [3, {"id": 4, "email": "ada@example.org"}, {"id": 5, "email": ""}, None]
    result = [region("r", "labels", start=1, end=2, labels=["a dog runs"])]
    task = {"id": 1, "data": {"video": "a.mp4"}, "annotations": [{"completed_by": u, "result": result} for u in users]}
    labels.convert(saved("export.json", [task]), tmp_path / "back.json")
    for name in ("export.json", "back.json"):
        read = labels.read(tmp_path / name)
        assert [label.extra.get("annotator") for label in read] == ["3", "ada@example.org", "5", None]
