import numpy as np
import pytest
from generated_videos import write_video
from made_sound import write_sound

from whenabouts import video
from whenabouts.video.listening import is_sound_only, read_sound, sound_seconds


def loud_span(path, start=0.0):
    with read_sound(path, 16_000, "mono", start) as blocks:
        loud = np.flatnonzero(np.hstack(list(blocks))[0] > 0.2) / 16_000
    return loud[0], loud[-1]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {"rate": 8000}),
        ("a.mp3", {"codec": "libmp3lame", "rate": 44_100}),
        ("a.m4a", {"codec": "aac"}),
        ("a.flac", {"codec": "flac"}),
        ("a.opus", {"codec": "libopus"}),
        ("late.ts", {"codec": "mp2", "first_time": 10}),
        ("gap.mka", {"skip": (1, 5)}),
    ],
)
def test_sound_keeps_the_players_clock(tmp_path, name, options):
    path = write_sound(tmp_path / name, tones=[(7, 9)], **options)
    assert is_sound_only(path)
    assert sound_seconds(path) == pytest.approx(12, abs=0.1)
    assert loud_span(path) == pytest.approx((7, 9), abs=0.06)
    assert loud_span(path, 6) == pytest.approx((1, 3), abs=0.06)


def test_recordings_joined_end_to_end_run_on(tmp_path):
    parts = [write_sound(tmp_path / "part.ts", 6, tones, "mp2").read_bytes() for tones in ([], [(1, 2)])]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert loud_span(tmp_path / "joined.ts") == pytest.approx((7, 8), abs=0.1)


def test_a_videos_sound_is_on_its_pictures_clock(tmp_path):
    path = write_video(tmp_path / "a.ts", sound="aac", first_time=10)
    assert not is_sound_only(path)
    assert loud_span(path) == pytest.approx((2, 4), abs=0.06)
    with read_sound(write_video(tmp_path / "mute.mp4"), 16_000, "mono") as blocks:
        assert list(blocks) == []


def test_sound_has_clips_and_thumbnails(tmp_path):
    path = write_sound(tmp_path / "a.mp3", tones=[(7, 9)], codec="libmp3lame")
    assert video.cut_clip(path, 6, 20, tmp_path / "clip.mp4") == pytest.approx((6, 12), abs=0.1)
    assert loud_span(tmp_path / "clip.mp4") == pytest.approx((1, 3), abs=0.06)
    assert video.plays_in_browsers(tmp_path / "clip.mp4") and not video.plays_in_browsers(path)
    assert video.thumbnail(path, 8) != video.thumbnail(path, 2) == video.thumbnail(path, 100)
    with pytest.raises(video.UnreadableVideo, match="no sound from 0:30"):
        video.cut_clip(path, 30, 31, tmp_path / "late.mp4")
    assert not (tmp_path / "late.mp4").exists()
