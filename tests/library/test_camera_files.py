"""What cameras write, and what happens to it on a disk."""

import io
import os
import struct

import av
import numpy as np
import pytest
from generated_videos import picture, red_quarters, write_video
from PIL import Image

from whenabouts import Searcher, encoders, index
from whenabouts.library import catalogue
from whenabouts.library.catalogue import Library
from whenabouts.video import UnreadableVideo, thumbnail


def write_jpegs(path):
    with path.open("wb") as file:
        for frame in range(6 * 25):
            Image.fromarray(picture(2 <= frame / 25 < 4)).save(file, "JPEG")


def write_dav(path):
    """Dahua's form, as FFmpeg's dhav.c reads it: each H.264 frame between a header with the time, and a trailer."""
    raw = write_video(
        path.with_name(".raw"),
        format="h264",
        prepare=lambda _, stream: setattr(stream.codec_context, "max_b_frames", 0),
    )
    extras = bytes([0x80, 0, 96 // 8, 64 // 8, 0x81, 0, 8, 10])  # the size; H.264 at 10 frames a second
    with av.open(raw, format="h264") as source, path.open("wb") as file:
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            length, date = 24 + len(extras) + packet.size + 8, 24 << 26 | 1 << 22 | 1 << 17 | number // 10
            kind = 0xFD if packet.is_keyframe else 0xFC
            file.write(struct.pack("<4sB3xIIIHBx", b"DHAV", kind, number, length, date, 100 * number, len(extras)))
            file.write(extras + bytes(packet) + struct.pack("<4sI", b"dhav", length))


WRITERS = {
    "MOV001.MOD": lambda path: write_video(path, codec="mpeg2video", format="vob", rate=25),
    "MOV002.TOD": lambda path: write_video(path, codec="mpeg2video", format="mpegts", rate=25),
    "VID_1.insv": lambda path: write_video(path, format="mp4"),
    "cam.mjpeg": write_jpegs,
    "ch1.dav": write_dav,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_cameras_file_is_indexed_with_its_times(tmp_path, encoder, name, caplog):
    (tmp_path / "card").mkdir()
    WRITERS[name](video := tmp_path / "card" / name)
    (entry,) = index(tmp_path / "card", encoder=encoder).entries
    quiet, event = encoders.frame_encoder(encoder).encode(np.stack([picture(False), picture(True)]))
    assert np.flatnonzero(Library().vectors(entry) @ (event - quiet) > 0).tolist() == [2, 3]
    assert (entry.duration, entry.partial) == (pytest.approx(6, abs=0.11), False)
    assert ("states no frame rate" in caplog.text) == (name == "cam.mjpeg")
    shown = [red_quarters(np.asarray(Image.open(io.BytesIO(thumbnail(video, at))))) for at in (1.7, 2.2, 3.7, 4.2)]
    assert shown == [[], [0], [0], []]


def test_a_photograph_is_still_no_video(tmp_path):
    Image.fromarray(picture(True)).save(tmp_path / "photo.mp4", "JPEG")
    with pytest.raises(UnreadableVideo, match="not a video"):
        thumbnail(tmp_path / "photo.mp4", 0)


def test_bins_are_skipped_and_all_that_is_passed_over_is_counted(command, tmp_path, encoder):
    kept = ["a.mp4", "recycled/plant.mp4"]
    for name in [*kept, "$Recycle.Bin/$R1.mp4", "#recycle/old.mp4", "@eaDir/a.mp4/SYNOPHOTO_FILM_M.mp4"]:
        write_video(tmp_path / "nas" / name, 1)
    for name in "A001.braw", "A002.BRAW", "GL01.LRV":
        (tmp_path / "nas" / name).write_bytes(b"\0")
    said = command("index", tmp_path / "nas", "--encoder", encoder).err
    assert [entry.path for entry in Library().entries()] == [tmp_path / "nas" / name for name in kept]
    assert "passed over 2 .braw, 1 #recycle/, 1 $Recycle.Bin/, 1 @eaDir/, 1 .lrv;" in said


def test_a_second_picture_track_is_named(command, tmp_path, encoder):
    front = write_video(tmp_path / "front.mp4", 1)
    with av.open(front) as source, av.open(tmp_path / "dual.mp4", "w") as dual:
        tracks = [dual.add_stream_from_template(source.streams.video[0]) for _ in range(2)]
        for track in tracks:
            source.seek(0)
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = track
                dual.mux(packet)
    said = command("index", front, tmp_path / "dual.mp4", "--encoder", encoder).err
    assert (said.count("second picture track"), "dual.mp4 has" in said, "-map 0:1" in said) == (1, True, True)


@pytest.mark.parametrize(
    "disturb",
    [lambda path: path.chmod(0o600), lambda path: path.rename(path.with_name("away")).rename(path), os.utime],
    ids=["mode", "away and back", "date"],
)
def test_a_file_whose_bytes_are_the_same_is_still_searched(tmp_path, encoder, disturb, monkeypatch):
    index(video := write_video(tmp_path / "a.mp4"), encoder=encoder)
    searcher = Searcher()
    before = searcher.search("a red square", min_score=0).moments
    disturb(video)
    assert searcher.search("a red square", min_score=0).moments == before != []
    monkeypatch.delattr(catalogue, "_has_same_bytes")  # a later process need not read the file again
    assert [entry.state() for entry in Library().entries()] == ["current"]
