from datetime import datetime

import pytest

from whenabouts.video.recorded import recorded

pytestmark = pytest.mark.usefixtures("in_berlin")
ANDROID, GOPRO = {"com.android.version": "14"}, {"handler_name": "\vGoPro AVC"}


def began(name, duration=40, **tags):
    found = recorded(name, tags, duration)
    return found and (found.at(0).isoformat(), found.source)


@pytest.mark.parametrize(
    "name",
    [
        "VID_20250103_210500.mp4",
        "20250103_210500.mp4",
        "PXL_20250103_200500123.TS.mp4",
        "GMT20250103-200500_Recording_1920x1080.mp4",
        "DJI_20250103210500_0001_D.MP4",
        "2025-01-03 21-05-00.mkv",
        "Screen Recording 2025-01-03 at 9.05.00\u202fPM.mov",
        "WhatsApp Video 2025-01-03 at 21.05.00.mp4",
        "RecM01_20250103_210500_212000_6D28808_1A468F9.mp4",
        "NVR_ch12_main_20250103210500_20250103212000.dav",
        "2025_0103_210500_001F.MP4",
        "2025-01-03_21-05-00-front.mp4",
        "gate 2025-01-03 21.05.mp4",
        "vlc-record-2025-01-03-21h05m00s-cam.mp4",
        "gate_2025-01-03T20:05:00Z.mp4",
        "gate_20250103T220500+0200.mp4",
        "/nvr/2025-01-03/001/dav/21/21.05.00-21.20.00[M][0@0][0].dav",
        "/card/record/20250103/21/05.mp4",
        "/frigate/recordings/2025-01-03/20/gate/05.00.mp4",
        "gate-1735934700.123456-abc.mp4",
        "VID_20250103_210400_00-01-00.0_00-01-09.0.mp4",
    ],
)
def test_names_of_cameras_phones_and_recorders(name):
    assert began(name) == ("2025-01-03T21:05:00+01:00", "name")


@pytest.mark.parametrize(
    "name",
    [
        "IMG_2025.MOV",
        "GX012025.MP4",
        "VID-20250103-WA0001.mp4",
        "20250103_0001.mp4",
        "2025-01-03 1080p.mp4",
        "2025-01-03.mp4",
        "03-01-2025 21.05.00.mp4",
        "20251303_210500.mp4",
        "19700101_000512.mp4",
        "/backup 2025-01-03 21.05.00/a.mp4",
        "a1735934700f.mp4",
        "",
    ],
)
def test_names_that_give_no_time_of_day(name):
    assert began(name) is None


@pytest.mark.parametrize("day", ["1904-01-01", "1970-01-01", "1980-01-01", "2000-01-01", "2099-02-06", "0000-00-00"])
def test_a_clock_that_was_never_set_is_no_time(day):
    assert began("a.mp4", creation_time=f"{day}T00:00:07.000000Z") is None


@pytest.mark.parametrize(
    "tags",
    [
        {"creation_time": "2025-07-03T19:05:00.000000Z"},
        {"creation_time": "2025-07-03 21:05:00"},
        {"creation_time": "2025-07-03T19:05:40.000000Z", **ANDROID},
        {"creation_time": "2025-08-01T00:00:00Z", "com.apple.quicktime.creationdate": "2025-07-03T15:05:00-0400"},
        {"creation_time": "2025-07-03T21:05:00Z", "timecode": "21:03:50:12", **GOPRO},
        {"creation_time": "2025-07-03T19:05:00Z", "timecode": "21:03:50:12", **GOPRO},
        {"creation_time": "21:05:00", "date": "2025-07-03"},
    ],
)
def test_metadata_in_utc_in_local_time_and_at_the_end(tags):
    assert began("a.mp4", **tags) == ("2025-07-03T21:05:00+02:00", "metadata")


def test_a_name_beats_the_stamp_of_an_export_and_a_stamp_gives_the_name_its_zone():
    name, here = "VID_20250103_210500.mp4", ("2025-01-03T21:05:00+01:00", "name")
    assert began(name, creation_time="2025-02-01T09:00:00Z") == here
    assert began(name, creation_time="2025-01-03T21:05:00Z") == here
    assert began(name, 900, creation_time="2025-01-03T20:20:00Z") == here
    in_tokyo = began(name, creation_time="2025-01-03T12:05:41Z", **ANDROID)
    assert in_tokyo == ("2025-01-03T13:05:00+01:00", "metadata")


def test_the_time_of_day_follows_the_clocks_when_they_change():
    assert recorded("20250330_015900.mp4", {}, 600).at(120).replace(tzinfo=None) == datetime(2025, 3, 30, 3, 1)
