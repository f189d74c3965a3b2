"""Every kind of video gives its event at the time, and the way up, that a player would."""

from io import BytesIO

import av
import numpy as np
import pytest
from generated_videos import red_quarters
from PIL import Image

from whenabouts.video import cut_clip, plays_in_browsers, preview, thumbnail
from whenabouts.video.reader import read_video
from whenabouts.video.sampling import sample_frames

EVENT_ROWS = [[], [], [0], [0], [], []]


@pytest.mark.parametrize("first_row", [0, 1, 3, 6])
def test_rows_hold_the_event(kind, first_row):
    with read_video(kind) as reader:
        rows = [red_quarters(pixels) for pixels in sample_frames(reader, 1.0, np.copy, first_row=first_row)]
        assert reader.end == pytest.approx(6, abs=0.11)
        assert not reader.is_partial
    assert rows[: 6 - first_row] == EVENT_ROWS[first_row:]
    assert rows[6 - first_row :] in ([], [[]])  # A sound codec's lead-in can delay the picture into a seventh row.


@pytest.mark.parametrize(
    ("seconds", "red"), [(0, []), (0.1, []), (1.95, []), (2.05, [0]), (3.95, [0]), (4.05, []), (99, [])]
)
def test_thumbnails_show_the_frame_on_screen(kind, seconds, red):
    image = Image.open(BytesIO(thumbnail(kind, seconds)))
    assert red_quarters(np.asarray(image)) == red
    assert image.width / image.height == pytest.approx(1.5, abs=0.02)


def event_in(path):
    """When a plain decoder sees the event in an MP4, and the file's length."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        duration = container.duration / av.time_base
    assert frames[0].time == 0
    assert frames[0].key_frame
    assert frames[0].width / frames[0].height == pytest.approx(1.5, abs=0.02)
    seen = [red_quarters(frame.to_ndarray(format="rgb24")) for frame in frames]
    assert all(red in ([], [0]) for red in seen)
    first = seen.index([0])
    return frames[first].time, frames[seen.index([], first)].time, duration


def test_clips_are_cut_to_the_frame(kind, tmp_path):
    assert cut_clip(kind, 1.75, 4.25, tmp_path / "clip.mp4", padding=0.5) == (1.25, 4.75)
    assert event_in(tmp_path / "clip.mp4") == pytest.approx((0.75, 2.75, 3.5), abs=0.03)
    with av.open(str(tmp_path / "clip.mp4")) as clip, read_video(kind) as original:
        assert len(clip.streams.audio) == len(original.container.streams.audio)
        if clip.streams.audio:
            wave = np.hstack([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
            loud = np.flatnonzero(abs(wave) > 0.1) / clip.streams.audio[0].codec_context.rate
            assert (loud[0], loud[-1]) == pytest.approx((0.75, 2.75), abs=0.03)


def test_previews_keep_the_times(kind, tmp_path):
    if plays_in_browsers(kind):
        with read_video(kind) as reader:
            assert (kind.suffix.lower(), reader.stream.name) in [(".mp4", "h264"), (".webm", "vp9")]
    else:
        preview(kind, 1, 21, tmp_path / "preview.mp4")
        assert event_in(tmp_path / "preview.mp4") == pytest.approx((1, 3, 5), abs=0.11)
