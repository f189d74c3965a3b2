import json
import os
import shutil
import sqlite3
import threading

import h5py
import numpy as np
import pytest
import torch
from generated_videos import cut_off, picture, write_video
from tiny_encoders import tiny_clip, tiny_siglip

from whenabouts import WhenaboutsError, encoders, index
from whenabouts.library import frame_rows
from whenabouts.library.catalogue import Library
from whenabouts.library.indexing import encode_videos
from whenabouts.library.recipe import Recipe


@pytest.fixture
def footage(tmp_path):
    write_video(tmp_path / "footage" / "a.mp4", event=(1, 2))
    write_video(tmp_path / "footage" / "deeper" / "a.MKV", event=(3, 5))
    return tmp_path / "footage"


def event_rows(entry):
    quiet, event = encoders.frame_encoder(entry.recipe.encoder).encode(np.stack([picture(False), picture(True)]))
    return np.flatnonzero(Library().vectors(entry) @ (event - quiet) > 0).tolist()


def test_a_folder_is_walked_and_each_video_encoded_once(footage, encoder):
    (footage / "notes.txt").write_text("not a video")
    (footage / "._a.mp4").write_bytes(b"\0\5\x16\7")
    (footage / "loop").symlink_to(footage)
    first = index([footage, footage / "a.mp4"], encoder=encoder)
    assert [event_rows(entry) for entry in first.entries] == [[1], [3, 4]]
    assert [(entry.duration, entry.rows) for entry in first.entries] == [(6, 6), (6, 6)]
    assert (first.added, first.failures) == (first.entries, [])
    revision = Library().revision()
    again = index(footage, encoder=encoder)
    assert (again.entries, again.added, Library().revision()) == (first.entries, [], revision)


def test_a_replaced_file_is_never_stale_even_with_the_same_size_and_date(tmp_path, encoder):
    video = write_video(tmp_path / "a.y4m", event=(1, 2), codec="rawvideo")
    (old,) = index(video, encoder=encoder).entries
    status, revision = video.stat(), Library().revision()
    write_video(video, event=(4, 5), codec="rawvideo")
    os.utime(video, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (video.stat().st_size, old.state()) == (status.st_size, "changed")
    (new,) = index(video, encoder=encoder).added
    assert (event_rows(new), Library().entries()) == ([4], [new])
    assert new.id != old.id
    assert Library().revision() != revision


def test_moved_touched_and_copied_files_are_not_encoded_again(footage, encoder):
    first, second = index(footage, encoder=encoder).entries
    moved = first.path.rename(footage / os.fsdecode(b"caf\xe9.mp4"))
    second.path.touch()
    copy = shutil.copy(second.path, footage / "copy.mkv")
    assert index(footage, encoder=encoder).added == []
    ids = {entry.path: entry.id for entry in Library().entries()}
    assert ids.pop(copy) not in (first.id, second.id)
    assert ids == {moved: first.id, second.path: second.id}


def test_swapped_files_get_each_other_s_rows(footage, encoder):
    first, second = (entry.path for entry in index(footage, encoder=encoder).entries)
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    assert [event_rows(entry) for entry in index(footage, encoder=encoder).entries] == [[3, 4], [1]]


def test_bad_files_are_listed_and_the_folder_goes_on(footage, encoder, command):
    index(footage, encoder=encoder)
    (footage / "a.mp4").write_bytes(b"")
    cut_off(write_video(footage / "cut.mkv", seconds=20), 0.7)
    outcome = command("index", footage, "--encoder", encoder)
    assert outcome.status == 0
    assert f"not indexed: {footage / 'a.mp4'}: the file is empty" in outcome.out
    assert "cut.mkv is partial" in outcome.err
    listed = json.loads(command("library", "list", "--format", "json").out)
    assert [(os.path.relpath(e["video"], footage), e["state"]) for e in listed] == [
        ("cut.mkv", "partial"),
        ("deeper/a.MKV", "current"),
    ]
    assert command("index", footage / "a.mp4", "--encoder", encoder).status == 2
    with pytest.raises(WhenaboutsError, match=r"a\.mp4: the file is empty"):
        encode_videos({"a": footage / "a.mp4", "cut": footage / "cut.mkv"}, None, encoder)


def test_recipes_never_mix(footage, encoder, tmp_path, command):
    clip = tiny_clip(tmp_path / "clip")
    for name, step in [(encoder, 1), (encoder, 0.5), (clip, 1)]:
        assert len(index(footage, encoder=name, seconds_per_row=step).added) == 2
    assert event_rows(Library().entries(Recipe(32, str(encoder), 0.5))[1]) == [6, 7, 8, 9]
    features = encode_videos({"mine": footage / "a.mp4"}, None, clip)
    assert (features.recipe, features.duration("mine")) == (Recipe(16, str(clip), 1.0), 6)
    assert features.rows("mine", 1, 4).shape == (3, 16)
    described = json.loads(command("library", "describe", "--format", "json").out)
    assert [(recipe["videos"], recipe["seconds"]) for recipe in described["recipes"]] == [(2, 12)] * 3


def test_an_encoder_folder_with_new_weights_gives_new_rows(footage, tmp_path):
    index(footage, encoder=tiny_siglip(tmp_path / "model"))
    assert index(footage, encoder=tmp_path / "model").added == []
    renewed = index(footage, encoder=tiny_siglip(tmp_path / "model", seed=1)).added
    assert (len(renewed), Library().entries()) == (2, renewed)


def test_progress_rises_to_one_while_the_library_says_it_is_indexing(footage, encoder):
    heard = []
    index(footage, encoder=encoder, on_progress=lambda share: heard.append((share, Library().is_indexing())))
    shares, busy = zip(*heard, strict=True)
    assert list(shares) == sorted(shares)
    assert shares[-1] == pytest.approx(1)
    assert all(busy)
    assert not Library().is_indexing()


def write_features(path, arrays, **attributes):
    path.unlink(missing_ok=True)
    with h5py.File(path, "w") as file:
        file.update(arrays)
        file.attrs.update(attributes)
    return path


def test_features_are_imported_and_kept_in_step_with_their_file(tmp_path):
    rows = np.arange(20, dtype=np.float32).reshape(5, 4)
    file = write_features(tmp_path / "f.h5", {"a": rows, "b": -rows, "c": rows[:2]}, seconds_per_row=2, encoder="x/y")
    a, _, _ = index(features=file).added
    assert (a.name, a.path, a.duration, a.recipe) == ("a", None, 10, Recipe(4, "x/y", 2))
    assert np.array_equal(Library().vectors(a), rows)
    for first, last in (1, 3), (2, 99), (99, 100):
        assert np.array_equal(Library().vectors(a, first, last), rows[first:last])
    write_features(file, {"a": rows, "b": 2 * rows}, seconds_per_row=2, encoder="x/y")
    assert [entry.name for entry in index(features=file).added] == ["b"]
    assert index(features=file.rename(tmp_path / "moved.h5")).added == []
    assert [(entry.name, entry.id == a.id) for entry in Library().entries()] == [("a", True), ("b", False)]


@pytest.mark.parametrize(
    ("value", "attributes", "message"),
    [
        (1, {}, "give --seconds-per-row"),
        (1e6, {"seconds_per_row": 1}, "too large"),
        (np.nan, {"seconds_per_row": 1}, "NaN"),
    ],
)
def test_a_bad_feature_file_adds_nothing(tmp_path, command, value, attributes, message):
    file = write_features(tmp_path / "f.h5", {"a": np.ones((3, 4)), "b": np.full((3, 4), float(value))}, **attributes)
    outcome = command("index", "--features", file)
    assert (outcome.status, Library().entries()) == (2, [])
    assert message in outcome.err


def test_importing_again_with_a_corrected_rate_replaces_the_wrong_times(tmp_path):
    file = write_features(tmp_path / "f.h5", {"a": np.ones((10, 4))})
    index(features=file, seconds_per_row=2)
    index(features=file, seconds_per_row=0.5, encoder="x/y")
    assert [(entry.recipe, entry.duration) for entry in Library().entries()] == [(Recipe(4, "x/y", 0.5), 5)]


def test_pruning_drops_deleted_videos_but_spares_an_unplugged_drive(footage, encoder, command):
    deleted, unplugged = index(footage, encoder=encoder).entries
    deleted.path.unlink()
    unplugged.path.unlink()  # Its folder stays, empty, as a mount point does.
    assert command("library", "prune", "--dry-run").out == f"{deleted.path}\n"
    assert len(Library().entries()) == 2
    assert "--unreachable" in command("library", "prune").err
    assert (Library().entries(), event_rows(unplugged), Library().is_intact(deleted)) == ([unplugged], [3, 4], False)
    command("library", "prune", "--unreachable")
    assert Library().entries() == list(Library().vectors_folder.iterdir()) == []


def test_pruning_clears_interrupted_work_and_nothing_of_the_user_s(footage, encoder, command):
    index(footage, encoder=encoder)
    own = [Library().work_folder / "report-1.txt", Library().vectors_folder / "mine.f16"]
    abandoned = Library().work_folder / f"{'a' * 32}-{'b' * 32}"
    for file in [*own, abandoned]:
        file.touch()
    command("library", "prune")
    assert [file.exists() for file in [*own, abandoned]] == [True, True, False]


def test_forgetting_a_copy_keeps_the_rows_and_the_files(footage, encoder, command):
    copy = shutil.copy(footage / "a.mp4", footage / "deeper" / "copy.mp4")
    index(footage, encoder=encoder)
    assert command("library", "forget", footage / "deep").status == 2
    assert command("library", "forget", footage / "deeper").status == 0
    assert [event_rows(entry) for entry in Library().entries()] == [[1]]
    assert copy.exists()


def test_looking_at_no_library_creates_none(command):
    assert [command("library", verb).status for verb in ("list", "describe", "prune")] == [0, 0, 0]
    assert not Library().path.exists()


def test_lost_rows_are_named_and_restored(footage, encoder, command):
    entry = index(footage, encoder=encoder).entries[0]
    cut_off(Library().vectors_file(entry.content), 0.5)
    with pytest.raises(WhenaboutsError, match="is damaged"):
        Library().vectors(entry)
    assert "damaged" in command("library", "list").out
    assert [event_rows(entry) for entry in index(footage, encoder=encoder).added] == [[1]]


def test_a_deleted_list_is_rebuilt_from_the_rows_that_remain(footage, encoder, monkeypatch):
    index(footage, encoder=encoder)
    (Library().path / "library.sqlite").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(encoders.frame_encoder(encoder), "encode", None)
        entries = index(footage, encoder=encoder).entries
    assert [(event_rows(entry), entry.duration) for entry in entries] == [([1], 6), ([3, 4], 6)]


def test_a_damaged_or_newer_library_is_named_as_such(footage, encoder, command):
    index(footage, encoder=encoder)
    listing = Library().path / "library.sqlite"
    database = sqlite3.connect(listing)
    database.execute("PRAGMA user_version = 99")
    database.close()
    for message in ["newer than this release", "is damaged"]:
        for arguments in [("library", "list"), ("library", "prune"), ("index", footage, "--encoder", encoder)]:
            outcome = command(*arguments)
            assert outcome.status == 2
            assert message in outcome.err
        listing.write_bytes(b"rubbish" * 999)


def test_a_gpu_is_fed_several_videos_at_once(footage, encoder, monkeypatch):
    encoders.frame_encoder(encoder)  # loaded on the CPU, which stands in for the card
    monkeypatch.setattr("whenabouts.core.devices.device", lambda: torch.device("meta"))
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    both, write_rows = threading.Barrier(2, timeout=20), frame_rows.write_rows
    monkeypatch.setattr(frame_rows, "write_rows", lambda *given: (both.wait(), write_rows(*given))[1])
    assert [event_rows(entry) for entry in index(footage, encoder=encoder).entries] == [[1], [3, 4]]
