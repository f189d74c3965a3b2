"""Tables as BORIS, VIA, video editors and the benchmarks write them."""

import av
import numpy as np
import pytest

from whenabouts import WhenaboutsError, labels
from whenabouts.labels.options import Reading
from whenabouts.labels.tables.timecodes import timecode_seconds, timecode_text


@pytest.fixture
def read(tmp_path):
    def run(text, lasting=None, saved_as="utf-8", **reading):
        (tmp_path / "a.csv").write_bytes(text.encode(saved_as))
        if lasting:
            reading["durations"] = tmp_path / "known.csv"
            reading["durations"].write_text("video,duration\n" + "".join(f"{it},{lasting[it]}\n" for it in lasting))
        found = labels.read(tmp_path / "a.csv", Reading(**reading))
        return [(it.video, it.query, *(round(time, 3) for time in it.spans[0])) for it in found]

    return run


def video(path, rate=5, **tags):
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream("mpeg4", rate, width=32, height=32)
        for _ in range(6 * rate):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("reading", [{}, {"fps": 60}])
def test_clock_times_beat_frames(read, reading):
    text = "video_id,start_timestamp,stop_timestamp,start_frame,stop_frame,narration\nv,{},5000,5100,dry\n"
    assert read(text.format("00:01:40.00,00:01:42.00"), **reading) == [("v", "dry", 100, 102)]
    assert read(text.format(","), fps=50) == [("v", "dry", 100, 102)]


def test_frames_count_at_each_rows_own_rate(read):
    text = "video,query,start_frame,end_frame,fps\na,x,50,100,50\nb,x,50,100,25\n"
    assert read(text, fps=60) == read(text) == [("a", "x", 1, 2), ("b", "x", 2, 4)]


AGGREGATED = (
    "Observation id\tDescription\tMedia file\tTotal length\t"
    "Behavior\tBehavior type\tStart (s)\tStop (s)\tDuration (s)\n"
)
GROOMING, FEEDING = "o\tam\ta.mp4\t540\tgroom\tSTATE\t2\t8\t6\n", "o\tam\tb.mp4\t540\tfeed\tSTATE\t200\t210\t10\n"
TWO_FILES = {"a.mp4": 180, "b.mp4": 360}


def test_boris_times_run_on_across_the_files_of_one_observation(read):
    call, other = "o\tam\ta.mp4\t540\tcall\tPOINT\t30\t30\tNA\n", "p\tpm\tb.mp4\t360\trest\tSTATE\t200\t210\t10\n"
    assert read(AGGREGATED + FEEDING + GROOMING + call + other, TWO_FILES) == [
        ("b.mp4", "feed", 20, 30),
        ("a.mp4", "groom", 2, 8),
        ("a.mp4", "call", 29.5, 30.5),
        ("b.mp4", "rest", 200, 210),
    ]


@pytest.mark.parametrize(
    ("rows", "lasting", "cause"),
    [
        (GROOMING + FEEDING, None, "need the duration of 'a.mp4': add `durations`"),
        (GROOMING + FEEDING, {"a.mp4": 300, "b.mp4": 240}, "do not show where 'b.mp4' begins"),
        (FEEDING, TWO_FILES, "do not show where 'b.mp4' begins"),
    ],
)
def test_boris_is_refused_where_a_files_start_is_unknown(read, rows, lasting, cause):
    with pytest.raises(WhenaboutsError, match=cause):
        read(AGGREGATED + rows, lasting)


def test_boris_finds_a_table_of_durations_beside_it(read, tmp_path):
    (tmp_path / "durations.csv").write_text("video,duration\na.mp4,180\nb.mp4,360\n")
    assert read(AGGREGATED + GROOMING + FEEDING)[1] == ("b.mp4", "feed", 20, 30)


def test_boris_8_lists_its_files_and_has_a_row_for_each_start_and_stop(read, caplog):
    head = (
        "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,Time,Media file name\n"
    )
    events = "A,eat,START,180", "B,eat,START,200", "A,eat,STOP,195", "B,eat,STOP,220", "A,run,START,300"
    rows = "".join(f"o,player #1:a.mp4;b.mp4|player #2:c.mp4,10,180.000;360.000|9.000,{it},a.mp4\n" for it in events)
    assert read(head + rows) == [("a.mp4", "eat", 170, 180), ("b.mp4", "eat", 0, 5), ("b.mp4", "eat", 10, 30)]
    assert "line 6: left out: the behaviour has no STOP" in caplog.text


def test_boris_7_has_its_offset_in_the_title(read):
    title = "Observation id,o\nMedia file(s)\nPlayer #1,a.mp4\nDescription,am\nTime offset (s),2\n\n"
    table = "Time,Media file path,Total length,Behavior,Status\n3,a.mp4,60,eat,START\n7,a.mp4,60,eat,STOP\n"
    assert read(title + table) == [("a.mp4", "eat", 1, 5)]


def test_via_segments_and_its_full_export(read):
    segments = (
        "# Exported using VGG Image Annotator\n"
        "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata\n"
        '"1_a","[""a.mp4""]",1.5,4.25,"{""TEMPORAL-SEGMENTS"":""gate opens""}"\n'
    )
    full = (
        '# ATTRIBUTE = {"1":{"aname":"Act","type":4,"options":{"0":"gate opens","1":"van leaves"}}}\n'
        "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
        '"1_a","[""a.mp4""]",0,"[1.5,4.25]","[]","{""1"":""0""}"\n"1_b","[""a.mp4""]",0,"[7]","[]","{""1"":""1""}"'
    )
    assert read(segments) == [("a.mp4", "gate opens", 1.5, 4.25)]
    assert read(full) == [("a.mp4", "gate opens", 1.5, 4.25), ("a.mp4", "van leaves", 6.5, 7.5)]


PREMIERE = (
    "Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\t\n"
    "m1\tgate opens\t00;00;01;15\t00;00;04;00\t00;00;02;15\tComment\t\n"
    "van\t\t00;00;05;00\t00;00;05;00\t00;00;00;00\tComment\t\n"
)


def test_premieres_markers_given_the_video(read, tmp_path):
    with pytest.raises(WhenaboutsError, match="give the one video that it is about"):
        read(PREMIERE, saved_as="utf-16")
    found = read(PREMIERE, saved_as="utf-16", durations=video(tmp_path / "clip.mp4"))
    assert found == [("clip.mp4", "gate opens", 1.502, 4.004), ("clip.mp4", "van", 4.505, 5.505)]
    with pytest.raises(WhenaboutsError, match=r"could count 29\.97; add `fps`"):
        read(PREMIERE, durations=video(tmp_path / "fast.mp4", rate=60))
    with pytest.raises(WhenaboutsError, match="no column for the video"):
        read(PREMIERE, durations=tmp_path)


MARKS = "video,query,start,end\nclip,x,{0}:01:12,{0}:04:00\n"


@pytest.mark.parametrize(
    ("minute", "lasting", "reading", "start"),
    [
        ("00:00", None, {}, 1.5),
        ("01:00", None, {}, 1.5),
        ("10:00", {"clip": 12}, {}, 1.5),
        ("01:45", {"clip": 3000}, {}, 2701.5),
        ("01:00", {"clip": 7200}, {"start_timecode": "00:00:00:00"}, 3601.5),
        ("14:23", None, {"start_timecode": "14:22:00:00"}, 61.5),
    ],
)
def test_timecodes_count_from_the_start_of_the_timeline(read, minute, lasting, reading, start):
    assert read(MARKS.format(minute), lasting, fps=24, **reading) == [("clip", "x", start, start + 2.5)]


def test_timecodes_count_from_the_videos_own(read, tmp_path):
    clip = video(tmp_path / "clip.mov", rate=24, timecode="14:23:01:00")
    assert read(MARKS.format("14:23"), fps=24, durations=clip) == [("clip", "x", 0.5, 3)]
    assert read(MARKS.format("01:00"), fps=24, durations=clip) == [("clip", "x", 1.5, 4)]


@pytest.mark.parametrize(
    ("minute", "lasting", "fps", "cause"),
    [
        ("01:00", {"clip": 7200}, 24, "could count from 00:00:00:00 or 01:00:00:00.*start_timecode"),
        ("14:23", None, 24, "do not show where the video begins"),
        ("00:00", None, None, "need their rate"),
        ("00:00", None, 10, "names frame 12"),
        ("00;00", None, 25, "drop-frame timecodes run at"),
    ],
)
def test_timecodes_that_can_be_read_two_ways_are_refused(read, minute, lasting, fps, cause):
    with pytest.raises(WhenaboutsError, match=cause):
        read(MARKS.format(minute), lasting, fps=fps)


@pytest.mark.parametrize(
    ("text", "fps", "frame"),
    [
        ("00:00:59;29", 29.97, 1799),
        ("00:01:00;02", 29.97, 1800),
        ("00;10;00;00", 30, 17982),
        ("01;00;00;00", 29.97, 107892),
        ("00:01:00;04", 59.94, 3600),
        ("01:00:00:00", 23.976, 86400),
    ],
)
def test_a_timecode_names_its_frame(text, fps, frame):
    seconds = frame * 1.001 / round(fps)
    assert timecode_seconds(text, fps) == pytest.approx(seconds)
    assert timecode_text(seconds, fps, text) == text


def test_resolves_marker_list(read, tmp_path):
    text = (
        "#,Source In,Source Out,Record In,Record Out,Name,Notes\n"
        "1,,,01:00:01:12,01:00:04:00,Marker 1,gate opens\n2,,,01:00:05:00,01:00:05:01,van,\n"
    )
    found = read(text, fps=24, durations=video(tmp_path / "clip.mp4"))
    assert found == [("clip.mp4", "gate opens", 1.5, 4), ("clip.mp4", "van", 4.5, 5.5)]
