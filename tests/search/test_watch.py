import queue
import time
from threading import Event, Thread

import pytest
from generated_videos import write_video

import whenabouts
from whenabouts import Library, WhenaboutsError
from whenabouts.library import arrivals
from whenabouts.web import server


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, value in ("QUIET_IF_WHOLE", 0.1), ("QUIET_IF_UNSTATED", 1.0), ("_MILLISECONDS_BETWEEN_LOOKS", 50):
        monkeypatch.setattr(arrivals, name, value)


@pytest.fixture
def inbox(tmp_path):
    return write_video(tmp_path / "inbox/old.mp4").parent


@pytest.fixture
def indexed(inbox, siglip):
    """Gives the names and lengths of the next files that a running watch indexes."""
    results, stop = queue.Queue(), Event()
    options = {"stop": stop, "on_indexed": results.put, "encoder": siglip}
    (thread := Thread(target=whenabouts.watch, args=[inbox], kwargs=options)).start()

    def following():
        result = results.get(timeout=60)
        assert not result.failures
        return [(entry.origin.name, round(entry.duration)) for entry in result.entries]

    try:
        assert following() == [("old.mp4", 6)]
        yield following
    finally:
        stop.set()
        thread.join(10)
    assert not thread.is_alive()
    assert results.empty()


@pytest.mark.parametrize("name", ["copied.mp4", "copied.mkv", "recorded.ts"])
def test_a_file_waits_until_it_is_complete(tmp_path, inbox, indexed, name):
    content = write_video(tmp_path / name, 8).read_bytes()
    with (inbox / name).open("wb", buffering=0) as file:
        file.write(content[: len(content) * 2 // 3])
        time.sleep(0.5)
        file.write(content[len(content) * 2 // 3 :])
    assert indexed() == [(name, 8)]


def test_files_renamed_into_place_moved_in_and_replaced(tmp_path, inbox, indexed):
    write_video(inbox / "#recycle/binned.mp4")
    write_video(inbox / ".hidden.mp4")
    write_video(inbox / "new.mp4.part", 3, format="mp4").rename(inbox / "new.mp4")
    assert indexed() == [("new.mp4", 3)]
    write_video(tmp_path / "card/DCIM/deep.mp4", 4).parents[1].rename(inbox / "card")
    assert indexed() == [("deep.mp4", 4)]
    write_video(inbox / "old.mp4", 2)
    assert indexed() == [("old.mp4", 2)]
    assert len(Library().entries()) == 3


def test_a_drive_that_sends_no_notices_is_walked(inbox, indexed, monkeypatch, tmp_path):
    monkeypatch.setattr(arrivals, "is_walked", lambda *_: False)
    monkeypatch.setattr(arrivals, "SECONDS_BETWEEN_WALKS", 0.2)
    write_video(inbox / "silent.mp4", 3)
    assert indexed() == [("silent.mp4", 3)]


def test_the_server_watches_while_it_runs(inbox, siglip, monkeypatch, tmp_path):
    def run_until_indexed(*_):
        deadline = time.monotonic() + 60
        while not Library().entries() and time.monotonic() < deadline:
            time.sleep(0.05)

    monkeypatch.setattr(whenabouts.encoders, "DEFAULT_FRAME_ENCODER", str(siglip))
    monkeypatch.setattr(server, "_run", run_until_indexed)
    whenabouts.serve(port=0, watch=inbox, kept=tmp_path / "kept.sqlite")
    assert [entry.origin.name for entry in Library().entries()] == ["old.mp4"]


def test_mistakes_are_refused_at_once(inbox, command):
    assert "no such file" in command("index", inbox / "nowhere", "--watch").err
    assert "--features cannot be watched" in command("index", "--features", inbox, "--watch").err
    with pytest.raises(WhenaboutsError, match="seconds_per_row"):
        whenabouts.watch(inbox, seconds_per_row=0)
