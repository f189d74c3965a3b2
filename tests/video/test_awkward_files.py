"""Files that are cut off, too large, or no videos at all; and the edges of clips."""

import av
import numpy as np
import pytest
from generated_videos import cut_off, picture, red_quarters, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from whenabouts import WhenaboutsError
from whenabouts.video import UnreadableVideo, cut_clip, thumbnail
from whenabouts.video.hdr import HLG, PQ, tone_map
from whenabouts.video.reader import read_video
from whenabouts.video.sampling import sample_frames
from whenabouts.video.unchanged_runs import stills


def sampled(path, step=1.0):
    with read_video(path) as reader:
        return list(sample_frames(reader, step, np.copy)), reader


def busy(time):
    """The event over noise, so that bytes are spread evenly over time."""
    noise = np.random.default_rng(round(time * 1000)).integers(0, 30, (64, 96, 1), np.uint8)
    return picture(2 <= time < 4) + noise


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", None), ("a.avi", None), ("a.flv", None), ("a.mp4", {"movflags": "faststart"})]
)
def test_the_good_part_of_a_cut_off_file_is_kept(tmp_path, name, options):
    rows, reader = sampled(cut_off(write_video(tmp_path / name, 10, draw=busy, container_options=options), 0.7))
    assert reader.is_partial
    assert reader.end == pytest.approx(6.7, abs=1)
    assert [row for row, pixels in enumerate(rows) if red_quarters(pixels)] == [2, 3]


def test_a_download_that_is_not_filled_in_is_partial(tmp_path):
    path = write_video(tmp_path / "a.mp4", 10, draw=busy, container_options={"movflags": "faststart"})
    size = path.stat().st_size
    path.write_bytes(cut_off(path, 0.7).read_bytes().ljust(size, b"\0"))
    _, reader = sampled(path)
    assert (reader.is_partial, reader.end) == (True, pytest.approx(6.7, abs=1))


def write_song(path, with_cover):
    with av.open(str(path), "w", format="mp3") as container:
        sound = container.add_stream("libmp3lame", 48_000, layout="mono")
        if with_cover:
            cover = container.add_stream("mjpeg", width=96, height=64, pix_fmt="yuvj420p")
            container.mux(cover.encode(av.VideoFrame.from_ndarray(picture(True))) + cover.encode(None))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.float32), "fltp", "mono")
        silence.sample_rate = 48_000
        container.mux(sound.encode(silence) + sound.encode(None))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("<html>404</html>"), "not a video"),
        (lambda path: cut_off(write_video(path), 0.5), "too damaged"),
        (lambda path: write_song(path, with_cover=False), "audio only"),
        (lambda path: write_song(path, with_cover=True), "cover art"),
    ],
)
def test_a_file_without_video_says_why(tmp_path, make, reason):
    make(tmp_path / "a.mp4")
    with pytest.raises(UnreadableVideo, match=f"a.mp4: .*{reason}"):
        sampled(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile real.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nreal.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, text):
    write_video(tmp_path / "real.ts")
    (tmp_path / name).write_text(text)
    with av.open(str(tmp_path / name)) as followed:
        assert next(followed.decode(video=0)).width == 96
    with pytest.raises(UnreadableVideo, match="not followed"):
        sampled(tmp_path / name)


@pytest.mark.parametrize("options", [None, {"live": "1"}])
def test_too_long_a_video_is_refused_whether_or_not_it_states_its_length(tmp_path, options):
    with pytest.raises(UnreadableVideo, match="over the limit of 48"):
        sampled(write_video(tmp_path / "a.mkv", times=[0, 1, 49 * 3600], container_options=options))


def test_too_large_a_frame_is_refused(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W10000 H9000 F25:1 Ip A1:1 C420\nFRAME\n" + bytes(99))
    with pytest.raises(UnreadableVideo, match="10000x9000, over the limit"):
        sampled(tmp_path / "a.y4m")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return [write_video(folder / f"a.{suffix}", 3, sound="mp2") for suffix in ("mp4", "mkv", "avi", "ts")]


@given(which=st.integers(0, 3), changes=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 255)), max_size=60))
def test_a_mangled_file_gives_frames_or_a_clear_error(originals, which, changes):
    content = bytearray(originals[which].read_bytes())
    for place, value in changes:
        content[int(place * (len(content) - 1))] = value
    mangled = originals[which].with_stem("mangled")
    mangled.write_bytes(content)
    try:
        assert sampled(mangled, step=600)[0]
        assert thumbnail(mangled, 1.5).startswith(b"\xff\xd8")
        assert cut_clip(mangled, 1, 2, mangled.with_name("clip.mp4")).length > 0
    except UnreadableVideo as error:
        assert error.path == mangled


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("step", [0.25, 1.0])
def test_skipping_frames_changes_no_pixel_of_a_sample(tmp_path, codec, step):
    path = write_video(tmp_path / "a.mp4", 4, rate=30, draw=busy, codec=codec)
    with av.open(str(path)) as container:
        every = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    rows, _ = sampled(path, step)
    assert np.array_equal(rows, [every[int((row + 0.5) * step * 30)] for row in range(round(4 / step))])


def test_a_video_shorter_than_half_a_row_has_one(tmp_path):
    rows, reader = sampled(write_video(tmp_path / "a.mp4", 0.1, event=(0, 1)))
    assert ([red_quarters(pixels) for pixels in rows], reader.end) == ([[0]], pytest.approx(0.1))


def test_a_still_picture_is_reused_but_a_small_or_slow_change_is_not():
    random = np.random.default_rng(0)
    scene = random.integers(60, 180, (224, 224, 3))
    noisy = [(scene + random.integers(-2, 3, scene.shape)).astype(np.uint8) for _ in range(20)]
    for pixels in noisy[8:10]:
        pixels[198:202, 198:202] += 70
    assert [still.rows for still in stills(noisy)] == [8, 2, 10]
    assert [still.rows for still in stills((scene + level).astype(np.uint8) for level in range(10))] == [4, 4, 2]


@pytest.mark.parametrize(("curve", "white"), [(HLG, 191), (PQ, 148)])
def test_hdr_reference_white_becomes_nearly_white(curve, white):
    greys = Image.fromarray(np.array([[[0] * 3, [white] * 3, [255] * 3]], np.uint8))
    assert np.asarray(greys.filter(tone_map(curve)))[0, :, 1] == pytest.approx([0, 245, 255], abs=3)


def test_a_clip_stops_at_the_video_s_ends_and_never_replaces_it(tmp_path):
    video = write_video(tmp_path / "a.mp4")
    assert cut_clip(video, 1, 5, tmp_path / "clip.mp4", padding=3) == (0, 6)
    with pytest.raises(UnreadableVideo, match="no picture from 0:07"):
        cut_clip(video, 7, 8, tmp_path / "late.mp4")
    with pytest.raises(WhenaboutsError, match="also an input"):
        cut_clip(video, 1, 2, video)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.mp4", "clip.mp4"]


def test_a_clip_keeps_its_colours(tmp_path):
    def tag_as_bt601(_, stream):
        stream.codec_context.colorspace = 6

    cut_clip(write_video(tmp_path / "a.mp4", prepare=tag_as_bt601), 2, 3, tmp_path / "clip.mp4")
    assert sampled(tmp_path / "clip.mp4")[0][0][10, 10] == pytest.approx(picture(True)[10, 10], abs=5)
