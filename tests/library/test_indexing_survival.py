"""Kills, Ctrl-C, a full disk and several processes at once all end in the library that one quiet run gives."""

import multiprocessing
import os
import random
import re
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pytest
from generated_videos import write_video

from whenabouts import encoders, index
from whenabouts.cli.app import main
from whenabouts.library import frame_rows
from whenabouts.library.catalogue import Library
from whenabouts.library.pruning import prune

KILLS = int(os.environ.get("KILLS", 6))


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """One long video and several short ones, with a picture that changes every third second."""
    folder = tmp_path_factory.mktemp("footage")
    for number, seconds in enumerate([20, 400, 20, 20, 20, 20]):
        scenes = np.random.default_rng(number).integers(0, 255, (seconds, 4, 4, 3), np.uint8).repeat(8, 1).repeat(8, 2)
        write_video(folder / f"{number}.mp4", seconds, rate=2, draw=lambda time, scenes=scenes: scenes[int(time // 3)])
    return folder


@pytest.fixture(scope="module")
def expected(footage, encoder, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("expected"))
    index(footage, library=library, encoder=encoder)
    return contents(library)


@pytest.fixture
def start(footage, encoder):
    """Start `whenabouts index` in a process forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["whenabouts.cli.app", "whenabouts.encoders.frames", "whenabouts.library.frame_rows", "pytest"]
    )

    def run(library):
        arguments = ["index", footage, "--library", library.path, "--encoder", encoder]
        process = context.Process(target=main, args=[list(map(str, arguments))])
        process.start()
        return process

    return run


def contents(library):
    return {entry.path: (entry.duration, library.vectors(entry).tobytes()) for entry in library.entries()}


def wait_for_new_rows(library, process):
    def state():
        with suppress(FileNotFoundError):
            return library.revision(), sum(file.stat().st_size for file in library.work_folder.glob("*-*"))

    before = state()
    while process.is_alive() and state() == before:
        time.sleep(0.001)


def test_kills_at_random_moments_lose_nothing_finished(start, expected, tmp_path):
    chance, library, finished = random.Random(0), Library(tmp_path / "first"), {}
    for kill in range(KILLS):
        process = start(library)
        wait_for_new_rows(library, process)
        time.sleep(chance.uniform(0, 0.03))
        process.kill()
        process.join()
        now = contents(library)
        assert finished.items() <= now.items() <= expected.items()
        library, finished = (Library(tmp_path / str(kill)), {}) if now == expected else (library, now)
    start(library).join()
    assert contents(library) == expected


def test_a_long_video_resumes_where_it_stopped(footage, encoder, expected, monkeypatch):
    def interrupt(share):
        if share > 0.75:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index(footage / "1.mp4", encoder=encoder, on_progress=interrupt)
    assert Library().entries() == []
    model, encoded = encoders.frame_encoder(encoder), []
    encode = model.encode
    monkeypatch.setattr(model, "encode", lambda frames: encoded.extend(frames) or encode(frames))
    (entry,) = index(footage / "1.mp4", encoder=encoder).entries
    assert 0 < len(encoded) < 60  # of 134 scenes
    assert contents(Library()) == {entry.path: expected[entry.path]}
    assert list(Library().work_folder.iterdir()) == []


@pytest.mark.parametrize("room", [100, 10_000, 24_001])
def test_a_full_disk_is_named_and_loses_nothing(footage, encoder, expected, command, room):
    index(footage / "0.mp4", encoder=encoder)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        outcome = command("index", footage, "--encoder", encoder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.status == 2
    assert f"the library {Library().path}" in outcome.err
    assert footage / "0.mp4" in contents(Library())
    index(footage, encoder=encoder)
    assert contents(Library()) == expected


def test_commands_at_once_give_the_same_library(start, expected):
    library = Library()
    processes = [start(library), start(library)]
    while any(process.is_alive() for process in processes):
        prune(library)
        assert contents(library).items() <= expected.items()
        time.sleep(0.02)
    assert [process.exitcode for process in processes] == [0, 0]
    assert contents(library) == expected


def test_ctrl_c_stops_without_a_traceback(footage, encoder):
    arguments = ["index", footage, "--encoder", encoder, "--seconds-per-row", "0.01"]
    with subprocess.Popen([sys.executable, "-m", "whenabouts", *arguments], stderr=subprocess.PIPE) as process:
        while not Library().entries():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, len(Library().entries())) == (130, 1)


def test_ctrl_c_as_the_decoding_thread_starts_leaves_nothing_reading(footage, encoder, tmp_path, monkeypatch):
    loaded, start, is_reading = encoders.frame_encoder(encoder), threading.Thread.start, threading.Event()

    def interrupted(thread):
        start(thread)
        raise KeyboardInterrupt

    def pictures(*_):
        yield is_reading.set()

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    monkeypatch.setattr(frame_rows, "sample_frames", pictures)
    with pytest.raises(KeyboardInterrupt):
        frame_rows.write_rows(footage / "0.mp4", tmp_path / "rows", loaded, 1, lambda rows: None)
    assert not is_reading.wait(0.1)


def test_torchrun_shares_the_videos_and_gives_the_same_library(footage, encoder, expected):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    arguments = ["-m", "whenabouts", "index", footage, "--encoder", encoder]
    done = subprocess.run([*launcher, *loopback, *arguments], capture_output=True, text=True, check=True)
    shares = [int(count) for count in re.findall(r"encoded (\d+) video", done.stderr)]
    assert (len(shares), sum(shares), min(shares) > 0) == (2, 6, True)
    assert done.stdout.count("6 videos") == 1
    assert contents(Library()) == expected
