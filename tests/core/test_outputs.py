"""No verb replaces a user's file."""

import json
import os
import shutil
import stat

import pytest
from generated_videos import write_video
from made_audits import audit_of

import whenabouts
from whenabouts.auditing.results import CORRECTED, file_names, is_as_audited
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import ScoredSpan, Span
from whenabouts.core.storage import write_text
from whenabouts.demonstration.demo import ABOUT, MARKER
from whenabouts.metrics import predictions
from whenabouts.video import cut_clip

THESIS = "three years of work\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    (work / "labels.csv").write_text("video,query,start,end,duration\na,a door opens,1,4,20\nb,a dog barks,2,9,20\n")
    return work


def run(verb, path, text, overwrite=False, **options):
    with Outputs(verb, [path], overwrite, **options).writing():
        write_text(path, text)


def test_a_verb_replaces_only_its_own_unedited_output(folder):
    out = folder / "out.txt"
    run("predict", out, "one")
    run("predict", out, "two")
    with pytest.raises(WhenaboutsError, match=r"already holds something else.*overwrite=True"):
        run("audit", out, "three")
    with pytest.raises(WhenaboutsError, match="something else"):
        run("predict", shutil.copyfile(out, folder / "best.txt"), "three")
    out.write_text("two, mended")
    with pytest.raises(WhenaboutsError, match="has changed since `predict` wrote it"):
        run("predict", out, "three", looks_own=lambda _: True)
    assert out.read_text() == "two, mended"
    run("predict", out, "three", overwrite=True)
    assert out.read_text() == "three"
    assert sorted(file.name for file in folder.iterdir()) == ["best.txt", "labels.csv", "out.txt"]


def test_output_is_still_known_after_its_folder_has_moved(folder):
    run("predict", folder / "a" / "out.txt", "one")
    moved = (folder / "a").rename(folder / "b") / "out.txt"
    run("predict", moved, "two")
    assert moved.read_text() == "two"


def test_a_file_that_appears_during_the_work_is_kept(folder):
    outputs = Outputs("predict", [out := folder / "out.txt"], False)
    out.write_text(THESIS)
    with pytest.raises(WhenaboutsError, match="something else"), outputs.writing():
        write_text(out, "new")
    assert out.read_text() == THESIS


def test_the_mode_is_kept_and_a_link_is_written_through(folder):
    run("predict", out := folder / "out.txt", "one")
    out.chmod(0o640)
    (link := folder / "latest.txt").symlink_to(out)
    run("predict", link, "two")
    assert (link.is_symlink(), out.read_text(), stat.S_IMODE(out.stat().st_mode)) == (True, "two", 0o640)


def test_inputs_and_what_is_no_file_are_never_replaced(folder):
    os.mkfifo(folder / "pipe")
    for name, cause in ("labels.csv", "also an input"), ("pipe", "no ordinary file"), (".", "a folder"):
        with pytest.raises(WhenaboutsError, match=cause):
            run("predict", folder / name, "new", overwrite=True, inputs=["labels.csv"])


def test_an_unusable_cache_folder_stops_no_first_write(folder):
    (folder.parent / "cache").write_text("")
    run("predict", folder / "out.txt", "one")
    with pytest.raises(WhenaboutsError, match="something else"):
        run("predict", folder / "out.txt", "two")


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        # The features and videos are missing, so a refusal shows that the file was looked at before anything else.
        ("predict labels.csv --features none.h5 --out p.jsonl", "p.jsonl"),
        ("audit labels.csv --features none.h5 --out out", "out/report.html"),
        ("audit labels.csv --features none.h5 --out out", "out/corrected.csv"),
        ("train labels.csv --features none.h5 --out out", "out/training.png"),
        ("study ctr labels.csv labels.csv --features none.h5 --out out", "out/losses.png"),
        ("study hln labels.csv labels.csv --features none.h5 --out out", "out/table-4.csv"),
        ("find dog none.mp4 --timeline t.png", "t.png"),
        ("find dog none.mp4 --explain e.png", "e.png"),
        ("labels check labels.csv --plot p.png", "p.png"),
        ("labels convert labels.csv out.jsonl", "out.jsonl"),
        ("labels convert labels.csv out --to vtt", "out/b.vtt"),
        ("labels corrupt labels.csv out.jsonl", "out.truth.jsonl"),
    ],
)
def test_every_command_keeps_a_users_file(command, folder, arguments, name):
    write_text(folder / name, THESIS)
    refused = command(*arguments.split())
    assert (refused.status, (folder / name).read_text()) == (2, THESIS)
    assert f"{name} already holds something else; write to another path, or add --overwrite" in refused.err
    assert "something else" not in command(*arguments.split(), "--overwrite").err
    if arguments.startswith("labels"):
        assert (folder / name).read_bytes() != THESIS.encode()
        assert command(*arguments.split()).status == 0


def test_python_verbs_keep_a_users_file(folder):
    video, labels = write_video(folder / "a.mp4", 3, (1, 2), rate=5), whenabouts.labels.read("labels.csv")
    writers = {
        "clip.mp4": lambda end, **options: cut_clip(video, 0, end, "clip.mp4", **options),
        "out.csv": lambda count, **options: whenabouts.labels.write(labels[:count], "out.csv", **options),
    }
    for name, write in writers.items():
        (folder / name).write_text(THESIS)
        with pytest.raises(WhenaboutsError, match="overwrite=True"):
            write(1)
        write(1, overwrite=True)
        size = (folder / name).stat().st_size
        write(2)
        assert (folder / name).stat().st_size > size


def test_the_demo_keeps_its_labels_once_they_are_edited(folder):
    write_text(folder / "demo" / MARKER, ABOUT)
    run("demo", folder / "demo" / "labels.jsonl", "as made")
    (folder / "demo" / "labels.jsonl").write_text(THESIS)
    with pytest.raises(WhenaboutsError, match="has changed since"):
        whenabouts.demo("demo")


def test_output_that_is_not_on_the_list_is_known_by_its_content(command, folder):
    assert command("labels", "convert", "labels.csv", "out.jsonl").status == 0
    shutil.rmtree(folder.parent / "cache")
    assert command("labels", "convert", "labels.csv", "out.jsonl").status == 0

    predictions.write([predictions.Prediction(0, "a dog", "a", [ScoredSpan(1, 2, 0.5)], [0.25])], "ours.jsonl")
    theirs = json.loads((folder / "ours.jsonl").read_text()) | {"pred_saliency_scores": [-0.2452392578125]}
    (folder / "theirs.jsonl").write_text(json.dumps(theirs) + "\n")
    known = [predictions.is_as_written(folder / name) for name in ("ours.jsonl", "theirs.jsonl", "out.jsonl")]
    assert known == [True, False, False]

    first, second = (audit_of([whenabouts.Label(0, query, "a", (Span(1.0, 2.0),), 9.0)], {}) for query in "ab")
    first.save(folder / "audit")
    with Outputs("audit", [folder / "audit" / name for name in file_names()], False, looks_own=is_as_audited).writing():
        second.save(folder / "audit")
    corrected = folder / "audit" / CORRECTED
    assert is_as_audited(corrected)
    os.utime(corrected, (0, corrected.stat().st_mtime + 30))
    assert not is_as_audited(corrected)
