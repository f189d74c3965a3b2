"""Files as labelling tools, captioning services and drones write them."""

import logging

import pytest

from whenabouts import WhenaboutsError, labels
from whenabouts.core.spans import Span
from whenabouts.labels.changes import Change
from whenabouts.labels.formats.subtitles import read_cues
from whenabouts.labels.handing_back import hand_back
from whenabouts.labels.options import Reading
from whenabouts.video.names import match_names


def gist(path, **reading):
    return [(label.video, label.query, *label.spans) for label in labels.read(path, Reading(**reading))]


def elan(relative, absolute="file:///elsewhere/00000.MTS"):
    return (
        f'<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="{absolute}" RELATIVE_MEDIA_URL="{relative}"/>'
        '</HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="2" TIME_VALUE="9"/>'
        '</TIME_ORDER><TIER><ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="1" TIME_SLOT_REF2="2" ANNOTATION_ID="a">'
        "<ANNOTATION_VALUE>x</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )


def test_elan_links_are_relative_to_their_file(saved, tmp_path):
    for folder in "", "day2/":
        saved(f"{folder}clip.mp4")
        sitting = saved(f"{folder}s.eaf", elan("./clip.mp4"))
    assert [row[0] for row in gist(tmp_path)] == ["day2/clip.mp4", "clip.mp4"]
    assert gist(sitting, videos=tmp_path)[0][0] == "day2/clip.mp4"
    assert gist(saved("notes/s.eaf", elan("..\\day2\\clip.mp4")))[0][0] == "day2/clip.mp4"
    assert gist(saved("notes/s.eaf", elan("", (tmp_path / "day2/clip.mp4").as_uri())), videos=tmp_path)[0][0] == (
        "day2/clip.mp4"
    )


def test_an_elan_link_into_another_machine_leaves_only_the_name(saved):
    assert gist(saved("s.eaf", elan("../../Desktop/my%20clip.mp4")))[0][0] == "my clip.mp4"


def test_an_audit_saved_among_the_labels_is_not_more_labels(saved, tmp_path):
    for name in "s.eaf", "audit/corrected/s.eaf", "audit/corrected.eaf", "corrected/t.eaf":
        saved(name, elan("./clip.mp4"))
    saved("audit/audit.jsonl")
    assert [label.place.split()[0] for label in labels.read(tmp_path)] == ["corrected/t.eaf", "s.eaf"]


def region(name, kind, second, box=None, text=None, meta=None):
    ranges = {"ranges": [{"start": 10 * second + 1, "end": 10 * second + 10}]}
    result = {"id": name, "from_name": "l", "type": "timelinelabels", "value": ranges | {"timelinelabels": [kind]}}
    typed = [{"id": name, "from_name": box, "type": "textarea", "value": ranges | {"text": [text]}}] if box else []
    return [result | ({"meta": {"text": [meta]}} if meta else {}), *typed]


def task(*regions, id=1, **data):
    results = [result for each in regions for result in each]
    return {
        "id": id,
        "data": {"video": "/data/upload/1/0a1b2c3d-clip.mp4"} | data,
        "annotations": [{"result": results}],
    }


def test_label_studio_takes_the_sentence_from_a_regions_meta_text(saved, tmp_path):
    export = saved("a.json", [task(region("a", "Event", 1, meta="a van backs in"))])
    labels.convert(export, tmp_path / "back.json", fps=10)
    assert gist(export, fps=10) == gist(tmp_path / "back.json", fps=10) == [("clip.mp4", "a van backs in", (1, 2))]


@pytest.mark.parametrize(
    ("remark", "field"),
    [
        ({"box": "note", "text": "blurry"}, "note"),
        ({"box": "box1", "text": "blurry"}, "box1"),
        ({"meta": "blurry"}, "remark"),
    ],
)
def test_a_remark_in_label_studio_is_carried_along(saved, tmp_path, remark, field):
    export = saved("a.json", [task(region("a", "gate", 1), region("b", "van", 3), region("c", "dog", 5, **remark))])
    labels.convert(export, tmp_path / "back.json", fps=10)
    for file in export, tmp_path / "back.json":
        read = labels.read(file, Reading(fps=10))
        assert [(it.query, it.extra.get(field)) for it in read] == [("gate", None), ("van", None), ("dog", "blurry")]


def test_a_remark_does_not_join_the_sentence(saved):
    results = region("a", "Event", 1, "notes", "blurry") + region("a", "Event", 1, "what", "a van backs in")[1:]
    [label] = labels.read(saved("a.json", [task(results)]), Reading(fps=10))
    assert (label.query, label.extra["notes"]) == ("a van backs in", "blurry")


def test_each_task_has_its_own_frame_rate(saved):
    tasks = [
        task(region("a", "van", 1), id=id, **rate) for id, rate in enumerate([{"fps": 5}, {"frameRate": "20"}, {}])
    ]
    assert [row[2] for row in gist(saved("a.json", tasks), fps=10)] == [(2, 4), (0.5, 1), (1, 2)]
    assert [row[2] for row in gist(saved("a.json", tasks[:2]))] == [(2, 4), (0.5, 1)]


def test_label_studios_name_for_an_upload_finds_the_file():
    files = ["day1/front gate (1).mp4", "back_door.mp4", "back door.mp4"]
    assert match_names(["front_gate_1.mp4", "back_door.mp4"], files, "videos") == {
        "front_gate_1.mp4": "day1/front gate (1).mp4",
        "back_door.mp4": "back_door.mp4",
    }
    with pytest.raises(WhenaboutsError, match="fits both"):
        match_names(["a_1.mp4"], ["a 1.mp4", "a (1).mp4"], "videos")


def vtt(*cues):
    return "WEBVTT\n" + "".join(f"\n00:{start:06.3f} --> 00:{end:06.3f}\n{text}\n" for start, end, text in cues)


AUTOMATIC = vtt(
    (0, 2, " \nthe<00:00:00.500><c> gate</c>"),
    (2, 2.01, "the gate\n "),
    (2.01, 4, "the gate\nno"),
    (4, 4.01, "no\n "),
    (4.01, 6, "no\nno"),
    (6, 6.01, " \n "),
    (9, 11, " \nit shuts"),
)
THREE_LINES = vtt(
    (0, 2, "the gate"), (2.01, 4, "the gate\nno"), (4.01, 6, "the gate\nno\nno"), (9, 11, "no\nno\nit shuts")
)


@pytest.mark.parametrize("captions", [AUTOMATIC, THREE_LINES])
def test_rolling_captions_give_each_line_once_from_when_it_is_said(saved, tmp_path, captions):
    said = [((0, 2), "the gate"), ((2.01, 4), "no"), ((4.01, 6), "no"), ((9, 11), "it shuts")]
    read = labels.read(path := saved("a.vtt", captions))
    assert read_cues(path) == [(label.spans[0], label.query) for label in read] == said
    hand_back(path, Reading(), {read[0].place: Change((Span(0, 2),), ())}, tmp_path / "b.vtt")
    assert read_cues(tmp_path / "b.vtt") == said[1:]


def test_a_line_that_is_said_twice_is_not_rolling(saved):
    cues = (0, 1, "Run!"), (1, 2, "Run!"), (2, 3, "Why?\nNow."), (3, 4, "Now.\nGo."), (4, 5, "Fine."), (5, 6, "Good.")
    assert [text for _, text in read_cues(saved("a.vtt", vtt(*cues)))] == [text.replace("\n", " ") for *_, text in cues]


@pytest.mark.parametrize(
    "readings",
    [
        '<font size="28">FrameCnt: 1, DiffTime: 33ms\n2024-05-01 10:00:00.000\n[iso: 100] [shutter: 1/500.0]</font>',
        "HOME(149.0251,-20.2532) 2017.08.05 14:11:51\nGPS(149.0251,-20.2533,16) BAROMETER:1.9\nISO:100 Shutter:60",
        "F/2.8, SS 141.87, ISO 110, EV 0, DZOOM 1.000, GPS (8.6, 47.3, 19), D 24.26m, H 6.00m, H.S 2.10m/s",
    ],
)
def test_a_drones_telemetry_is_not_words(saved, tmp_path, caplog, readings):
    caplog.set_level(logging.INFO, "whenabouts")
    files = [saved(f"DJI_{number}.SRT", f"1\n00:00:00,000 --> 00:00:00,033\n{readings}\n") for number in range(3)]
    assert ([read_cues(file) for file in files], caplog.text.count("a camera's telemetry")) == ([[], [], []], 1)
    with pytest.raises(WhenaboutsError, match="telemetry, not words"):
        labels.read(files[0])
    saved("talk.vtt", vtt((1, 2, "set ISO 100, shutter 50 and EV 0"), (2, 3, "then fly"), (3, 4, "home")))
    assert [row[0] for row in gist(tmp_path)] == ["talk"] * 3


@pytest.mark.parametrize(
    ("name", "beside", "video"),
    [
        ("clip.en.vtt", "clip.mp4", "clip"),
        ("Clip.English.forced.vtt", "clip.MOV", "Clip"),
        ("clip.en.vtt", "clip.en.mp4", "clip.en"),
        ("clip.pt-BR.vtt", "none", "clip"),
        ("clip.left.vtt", "none", "clip.left"),
    ],
)
def test_subtitles_name_their_video_as_for_find(saved, name, beside, video):
    saved(beside)
    assert gist(saved(name, vtt((1, 2, "x")))) == [(video, "x", (1, 2))]


def test_create_ml(saved):
    entries = [
        {"video": "a.mov", "label": " Lunge", "start": 0, "end": 3.1},
        {"video": "b.mov", "label": "Squat", "start": "1:59:5.8", "end": "1:59:7"},
    ]
    assert gist(saved("a.json", entries)) == [("a.mov", "Lunge", (0, 3.1)), ("b.mov", "Squat", (7145.8, 7147))]


def test_ego4d(saved):
    queries = [{"query": "where is the cup?", "clip_start_sec": 1, "clip_end_sec": 3, "video_start_sec": 61}, {}]
    clip = {"clip_uid": "c", "video_start_sec": 60, "video_end_sec": 540}
    clip["annotations"] = [{"language_queries": queries}, {"language_queries": [{"query": "who came?"}]}]
    read = labels.read(saved("nlq.json", {"version": "1", "videos": [{"video_uid": "u", "clips": [clip]}]}))
    assert [(it.video, it.group, it.duration, it.query, it.spans) for it in read] == [
        ("c", "u", 480, "where is the cup?", ((1, 3),)),
        ("c", "u", 480, "who came?", ()),
    ]


def test_youcook2_and_activitynet_detection(saved):
    database = {
        "a": {"duration": 30, "subset": "training", "annotations": [{"segment": [1, 40], "sentence": "fry it"}]},
        "b": {"duration": 9, "annotations": [{"segment": ["2.5", "4"], "label": "Diving"}]},
        "c": {"duration": 9, "subset": "testing", "annotations": []},
    }
    path = saved("a.json", {"version": "VERSION 1.3", "taxonomy": [], "database": database})
    assert gist(path) == [("a", "fry it", (1, 30)), ("b", "Diving", (2.5, 4))]
    assert labels.read(path)[0].extra == {"subset": "training"}


def test_via(saved, caplog):
    project = {
        "attribute": {"1": {"aname": "notes"}, "2": {"aname": "Activity", "options": {"0": "pours", "1": "stirs"}}},
        "file": {"7": {"fname": "egg.mp4"}},
        "view": {"3": {"fid_list": ["7"]}},
        "metadata": {
            "3_a": {"vid": "3", "z": [1.5, 4], "xy": [], "av": {"1": "blurry", "2": "1"}},
            "3_b": {"vid": "3", "z": [2], "xy": [2, 0, 0, 9, 9], "av": {"1": "a pan"}},
        },
    }
    [label] = labels.read(saved("via.json", project))
    assert (label.video, label.query, label.spans, label.extra) == (
        "egg.mp4",
        "stirs",
        ((1.5, 4),),
        {"notes": "blurry"},
    )
    assert "metadata '3_b': left out" in caplog.text


def test_accents_are_the_same_sentence_however_they_are_stored(saved):
    composed, decomposed = labels.read(saved("a.vtt", vtt((1, 2, "caf\u00e9"), (3, 4, "Cafe\u0301."))))
    assert composed.sentence == decomposed.sentence
