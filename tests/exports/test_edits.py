import wave
from fractions import Fraction
from xml.etree import ElementTree

import opentimelineio as otio
import pytest
from generated_videos import write_video

from whenabouts import Moment, WhenaboutsError
from whenabouts.exports.tables import render

NTSC, FILM = Fraction(30_000, 1001), Fraction(24_000, 1001)


def moment(path, rate=25, timecode=None, start=2.0, end=4.0, query=None, **more):
    def tag(container, stream):
        if timecode:
            container.metadata["timecode"] = timecode

    write_video(path, 5, rate=rate, prepare=tag, **more)
    return Moment(str(path), start, end, 0.9, path=path, query=query)


def frames(clip):
    return clip.source_range.start_time.value, clip.source_range.duration.value


def seconds(element, name):
    return Fraction(element.get(name).removesuffix("s"))


# Each: the rate, the start timecode, the frames of 2 s to 4 s, and their timecodes.
SOURCES = [
    (25, None, (50, 50), "00:00:02:00 00:00:04:00"),
    (25, "10:00:00:05", (900_055, 50), "10:00:02:05 10:00:04:05"),
    (NTSC, "01:00:57;00", (107_892 + 1710 + 59, 61), "01:00:58;29 01:01:01;02"),
    (NTSC, "01:00:57:00", (108_000 + 1710 + 59, 61), "01:00:58:29 01:01:01:00"),
    (NTSC, None, (59, 61), "00:00:01:29 00:00:04:00"),
    (FILM, "23:00:00:00", (1_987_200 + 47, 49), "23:00:01:23 23:00:04:00"),
    (2 * NTSC, "00:10:00;00", (35_964 + 119, 121), "00:10:01;59 00:10:04;00"),
]


@pytest.mark.parametrize(("rate", "timecode", "expected", "timecodes"), SOURCES)
def test_each_form_reads_back_to_the_very_frames(tmp_path, rate, timecode, expected, timecodes):
    path = tmp_path / "Ann's <take> 1.mov"
    moments = [moment(path, rate, timecode)]
    (clip,) = otio.adapters.read_from_string(render(moments, "otio", "q"), "otio_json").find_clips()
    assert (frames(clip), clip.source_range.start_time.rate) == (expected, float(rate))
    assert clip.media_reference.target_url == path.as_uri()
    assert clip.available_range().contains(clip.source_range)

    edl = render(moments, "edl", "q")
    (clip,) = otio.adapters.read_from_string(edl, "cmx_3600", rate=float(rate)).find_clips()
    assert (frames(clip), clip.name) == (expected, path.name)
    assert timecodes in edl
    assert ("FCM: DROP" in edl) == (";" in timecodes)

    # OpenTimelineIO's reader rounds 29.97 down to 29, so the fractions are read here.
    document = ElementTree.fromstring(render(moments, "fcpxml", "q"))
    clip, asset = document.find(".//spine/clip"), document.find(".//asset")
    assert (seconds(clip, "start") * rate, seconds(clip, "duration") * rate) == expected
    assert seconds(document.find(".//format"), "frameDuration") == 1 / Fraction(rate)
    assert seconds(asset, "start") == seconds(clip[0], "start") == seconds(clip[0], "offset")
    assert seconds(clip, "start") - seconds(asset, "start") == int(2 * rate) / Fraction(rate)


@pytest.mark.parametrize(("format", "adapter"), [("otio", "otio_json"), ("edl", "cmx_3600"), ("fcpxml", "fcpx_xml")])
def test_moments_lie_end_to_end_with_their_own_queries_as_text(tmp_path, format, adapter):
    hostile = "a <dog>\n002  AX V C & 'cat'"
    moments = [moment(tmp_path / "a/clip.mp4", 24, query=hostile), moment(tmp_path / "b/clip.mp4", 24, None, 0, 9)]
    timeline = otio.adapters.read_from_string(render(moments, format, "a gate"), adapter)
    clips = timeline.find_clips()
    assert [frames(clip) for clip in clips] == [(48, 48), (0, 120)]
    assert [clip.range_in_parent().start_time.value for clip in clips] == [0, 48]
    assert [clip.markers[0].name.lower() for clip in clips] == [hostile.replace("\n", "\\n").lower(), "a gate"]
    assert len({clip.media_reference.target_url for clip in clips}) == 2
    assert not otio.adapters.read_from_string(render([], format, "q"), adapter).find_clips()


def test_mixed_rates_keep_their_own_and_an_edl_refuses_them(tmp_path):
    moments = [
        moment(tmp_path / "a.mp4", 25, end=3.04),
        moment(tmp_path / "b.mkv", NTSC),
        moment(tmp_path / "c.mp4", 15),
    ]
    clips = otio.adapters.read_from_string(render(moments, "otio", "q"), "otio_json").find_clips()
    assert [(*frames(it), it.duration().rate) for it in clips] == [(50, 26, 25), (59, 61, float(NTSC)), (30, 30, 15)]
    clips = ElementTree.fromstring(render(moments, "fcpxml", "q")).findall(".//spine/clip")
    assert [seconds(clip, "start") for clip in clips] == [2, 59 / NTSC, 2]
    assert [seconds(clip, "offset") * NTSC for clip in clips] == [0, 31, 92]
    with pytest.raises(WhenaboutsError, match=r"one frame rate, but a.mp4 has 25 and b.mkv has 29.97.*otio"):
        render(moments, "edl", "q")
    with pytest.raises(WhenaboutsError, match="broadcast frame rate"):
        render(moments[2:], "edl", "q")


def test_sound_comes_along(tmp_path):
    with wave.open(str(talk := tmp_path / "talk.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(80_000))
    moments = [moment(tmp_path / "a.mp4", sound="aac"), moment(tmp_path / "b.mp4"), Moment("", 1, 2, 1, path=talk)]
    for format, adapter, options in ("otio", "otio_json", {}), ("edl", "cmx_3600", {"rate": 25}):
        timeline = otio.adapters.read_from_string(render(moments, format, "q"), adapter, **options)
        placed = [[(it.name, it.range_in_parent().start_time.value) for it in t.find_clips()] for t in timeline.tracks]
        assert placed == [[("a.mp4", 0), ("b.mp4", 50)], [("a.mp4", 0), ("talk.wav", 100)]]
    clips = ElementTree.fromstring(render(moments, "fcpxml", "q")).findall(".//spine/clip")
    assert [[it.tag for it in clip[0].iter()] for clip in clips] == [["video", "audio"], ["video"], ["audio"]]


@pytest.mark.parametrize("format", ["otio", "edl", "fcpxml"])
def test_imported_features_and_missing_files_are_refused(tmp_path, format):
    with pytest.raises(WhenaboutsError, match="only the features of v1 were imported"):
        render([Moment("v1", 0, 1, 1)], format, "q")
    with pytest.raises(WhenaboutsError, match=r"gone\.mp4: No such file"):
        render([Moment("gone", 0, 1, 1, path=tmp_path / "gone.mp4")], format, "q")
