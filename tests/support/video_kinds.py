"""One small file of each kind that people bring. In a player each lasts 6 s, is half as wide again as it is high,
and shows the event from 2 s to 4 s."""

from fractions import Fraction
from functools import partial

import numpy as np
from generated_videos import picture, write_video


def _setting(**attributes):
    def prepare(container, stream):
        for name, value in attributes.items():
            setattr(stream.codec_context, name, value)

    return prepare


def _turned(path, degrees, mirrored=False):
    def draw(time):
        shown = picture(2 <= time < 4)
        return np.rot90(shown[:, ::-1] if mirrored else shown, -degrees // 90)

    return write_video(path, draw=draw, prepare=lambda _, stream: stream.set_display_rotation(degrees, hflip=mirrored))


def _joined(path, second_size, second_first_time):
    """Two recordings end to end, as `cat` joins them."""
    first = write_video(path, 3, (2, 3), first_time=1).read_bytes()
    second = write_video(path, 3, (0, 1), size=second_size, first_time=second_first_time).read_bytes()
    path.write_bytes(first + second)
    return path


def _with_latin_tags(path):
    def prepare(container, stream):
        container.metadata["title"] = stream.metadata["handler_name"] = "cafX-title"

    path.write_bytes(write_video(path, prepare=prepare).read_bytes().replace(b"cafX-title", b"caf\xe9-title"))
    return path


def _high_dynamic_range(path):
    def draw(time):
        # The usual red and grey, as hybrid log-gamma stores them.
        is_red = picture(2 <= time < 4)[..., :1] > 200
        return np.where(is_red, (165, 62, 35), (98, 98, 98)).astype(np.uint8)

    tags = _setting(pix_fmt="yuv420p10le", color_trc=18, color_primaries=9)
    return write_video(path, codec="libx265", draw=draw, prepare=tags)


_BURSTS = [*np.arange(0, 0.9, 0.02), 2.0, *np.arange(4, 5.95, 0.1)]

KINDS = {
    "plain.mp4": partial(write_video, sound="aac"),
    "variable rate.mp4": partial(write_video, times=_BURSTS),
    "variable rate.mkv": partial(write_video, times=_BURSTS),
    "turned left.mp4": partial(_turned, degrees=90),
    "turned right.mov": partial(_turned, degrees=-90),
    "upside down.mp4": partial(_turned, degrees=180),
    "mirrored.mp4": partial(_turned, degrees=0, mirrored=True),
    "turned and mirrored.mp4": partial(_turned, degrees=90, mirrored=True),
    "wide pixels.mp4": partial(write_video, size=(48, 64), prepare=_setting(sample_aspect_ratio=Fraction(2))),
    "late start.ts": partial(write_video, first_time=10, sound="aac"),
    "late start.mkv": partial(write_video, first_time=10, sound="aac"),
    "late start.mp4": partial(write_video, first_time=10),
    "late start.flv": partial(write_video, first_time=10),
    "trimmed by an edit list.mp4": partial(write_video, seconds=7, event=(3, 5), first_time=-1),
    "browser.webm": partial(write_video, codec="libvpx", sound="libopus", container_options={"live": "1"}),
    "long sound.mkv": partial(write_video, sound="aac", sound_seconds=9),
    "long sound.mp4": partial(write_video, sound="aac", sound_seconds=9),
    "fragmented.mp4": partial(write_video, container_options={"movflags": "frag_keyframe+empty_moov"}),
    "reordered.avi": partial(write_video, sound="pcm_s16le"),
    "raw.h264": write_video,
    "raw.hevc": partial(write_video, codec="libx265"),
    "av1.mp4": partial(write_video, codec="libsvtav1"),
    "vp9.webm": partial(write_video, codec="libvpx-vp9"),
    "hevc.mp4": partial(write_video, codec="libx265"),
    "ten bits.mkv": partial(write_video, prepare=_setting(pix_fmt="yuv420p10le")),
    "hdr.mov": _high_dynamic_range,
    "odd size.webm": partial(write_video, codec="libvpx-vp9", size=(97, 65)),
    "dvd.mpg": partial(write_video, codec="mpeg2video", rate=25, sound="mp2", prepare=_setting(max_b_frames=2)),
    "interlaced.mts": partial(write_video, format="mpegts", prepare=_setting(options={"flags": "+ildct+ilme"})),
    "camera.avi": partial(write_video, codec="mjpeg", prepare=_setting(pix_fmt="yuvj422p")),
    "windows.wmv": partial(write_video, codec="wmv2"),
    "size change.ts": partial(_joined, second_size=(192, 128), second_first_time=4),
    "restarted clock.ts": partial(_joined, second_size=(96, 64), second_first_time=1),
    "latin tags.mp4": _with_latin_tags,
    "one keyframe.mp4": partial(write_video, prepare=_setting(gop_size=1000)),
    "Été à: 100%d #1.MP4": write_video,
}
