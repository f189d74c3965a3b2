import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from generated_videos import write_video
from made_audits import audit_of

import whenabouts
from whenabouts import Project, WhenaboutsError
from whenabouts.projects.database import Outdated

STORED = Path(__file__).parents[1] / "stored" / "version_1"


def said(labels):
    return [(label.query, label.spans, label.wrong, label.absent) for label in labels.labels()]


def test_the_last_word_on_a_moment_stands_and_each_step_can_be_undone_and_redone(gate):
    steps = [
        (("A van", (4, 8), "right"), [("A van", ((4, 8),), (), False)]),
        (("a  van.", (4.5, 8), "right"), [("A van", ((4.5, 8),), (), False)]),
        (("a van", (4, 8), "wrong"), [("A van", (), ((4, 8),), False)]),
        (("a van", None, "absent"), [("A van", (), ((4, 8),), True)]),
        (("a van", (12, 99), "right"), [("A van", ((12, 20),), ((4, 8),), False)]),
    ]
    for (query, span, kind), expected in steps:
        gate.labels.mark(query, gate.id, span, kind)
        assert said(gate.labels) == expected
    with pytest.raises(WhenaboutsError, match="is labelled in this video"):
        gate.labels.mark("a van", gate.id, None, "absent")
    reopened = Project(gate.project.folder).labels
    for expected in [*(after for _, after in steps[-2::-1]), []]:
        reopened.undo()
        assert said(reopened) == expected
    for _, expected in steps:
        reopened.undo(redo=True)
        assert said(reopened) == expected


def test_undo_refuses_when_someone_else_has_made_a_change_since(gate):
    gate.labels.mark("a van", gate.id, (4, 8))
    mine = gate.labels.file.next_step(redo=False)
    gate.labels.mark("a cat", gate.id, (4, 8))
    with pytest.raises(Outdated):
        gate.labels.undo(mine.id)
    assert len(said(gate.labels)) == 2


def test_a_removed_label_comes_back_with_no_library_and_follows_its_video_into_a_new_one(gate, tmp_path):
    mark = gate.labels.mark("a van", gate.id, (4, 8))
    shutil.rmtree(gate.project.library.path)
    gate.labels.remove(mark.id)
    gate.labels.undo()
    assert gate.labels.listed() == (1, [mark])
    new_id = gate.index(moved := gate.file.rename(tmp_path / "moved.mp4"))
    project = Project(shutil.move(gate.project.folder, tmp_path / "backup"))
    assert project.labels.listed(video_id=new_id) == (1, [mark._replace(video=str(moved), video_id=new_id)])
    assert project.labels.to_check() == []


@pytest.mark.parametrize(("seconds", "event"), [(15, (0, 3)), (20, (9, 13))], ids=["trimmed", "replaced"])
@pytest.mark.parametrize("library", ["as it was", "indexed again", "lost"])
def test_labels_of_a_changed_video_are_marked_until_they_are_checked(gate, seconds, event, library):
    mark = gate.labels.mark("a van", gate.id, (4, 8))
    write_video(gate.file, seconds, event, rate=2)
    {"as it was": str, "indexed again": gate.index, "lost": lambda _: shutil.rmtree(gate.project.library.path)}[
        library
    ](gate.file)
    assert ["to_check" in label.extra for label in gate.labels.labels()] == [True]
    assert gate.labels.labels(with_unchecked=False) == []
    gate.index(gate.file)
    gate.labels.change(mark.id, span=event)
    assert [(label.spans, label.extra, label.duration) for label in gate.labels.labels()] == [((event,), {}, seconds)]


def test_labels_are_filtered_by_any_alphabet_and_by_video(gate):
    for query in "ÉCLAIR au ciel", "100% van":
        gate.labels.mark(query, gate.id, (4, 8))
    assert [gate.labels.listed(text=text)[0] for text in ("éclair", "%", "GATE.mp4", "dog")] == [1, 1, 2, 0]


def test_an_import_keeps_columns_says_what_it_left_out_and_is_one_step(gate, tmp_path):
    rows = ["video,sentence,start,end,by", "gate,a van,4,8,ana", "gate.mp4,a van,50,55,bo", "yard,a cat,1,2,cy"]
    (file := tmp_path / "mine.csv").write_text("\n".join(rows))
    done = gate.project.import_labels(file)
    assert (done.added, done.missing_videos, len(done.problems)) == (1, ["yard"], 1)
    assert (gate.project.import_labels(file).already_there, gate.labels.labels()[0].extra) == (1, {"by": "ana"})
    assert (gate.labels.undo()[0].what, said(gate.labels)) == ("importing 1 label", [])


def test_an_import_does_not_mark_an_event_twice_but_keeps_two_labellers_apart(gate, tmp_path):
    gate.labels.mark("a van", gate.id, (4, 8))
    for name, rows, added in ("ana", ["4.5,8.5", "12,16"], 1), ("bo", ["12.5,16"], 1), ("bo", ["12,15"], 0):
        lines = ["video,sentence,start,end,by", *(f"gate,a van,{row},{name}" for row in rows)]
        (file := tmp_path / "mine.csv").write_text("\n".join(lines))
        assert gate.project.import_labels(file).added == added
    assert [label.spans for label in gate.labels.labels()] == [((4, 8),), ((12, 16),), ((12.5, 16),)]


def test_a_reviews_decisions_are_applied_once_and_count_as_made_in_the_next_audit(gate):
    for query in "a van", "a cat", "a dog":
        gate.labels.mark(query, gate.id, (1, 3))
    labels = gate.labels.labels()
    audit_of(labels, {label.qid: ("wrong place", [(4.0, 8.0)]) for label in labels}).save(gate.project.audits.own)
    review = gate.project.review()
    for key, action in zip(review.edition().keys, ["accept", "drop", "keep"], strict=True):
        review.decide(review.edition(), key, action)
    assert [gate.project.apply_decisions() for _ in range(2)] == [2, 0]
    assert sorted((query, spans) for query, spans, *_ in said(gate.labels)) == [
        ("a dog", ((1, 3),)),
        ("a van", ((4, 8),)),
    ]
    audit_of(gate.labels.labels(), {}).save(gate.project.audits.own)
    assert set(review.decisions()) == set(review.edition().keys)


def test_what_the_first_release_stored_comes_into_a_project_whole_and_is_left_as_it_was(tmp_path):
    old = shutil.copytree(STORED, tmp_path / "old")
    alone = Project(
        kept=shutil.copy(old / "kept.sqlite", tmp_path), audit=shutil.copytree(old / "audit", tmp_path / "a")
    )
    kept, reviewed = alone.labels.labels(), alone.review().labels()
    for _ in range(2):
        Project(tmp_path / "project", kept=old / "kept.sqlite", audit=old / "audit").check()
    for name in "kept.sqlite", "audit/review.sqlite":
        assert (old / name).read_bytes() == (STORED / name).read_bytes()
    shutil.rmtree(old)
    moved = Project(shutil.move(tmp_path / "project", tmp_path / "moved"))
    assert kept and [replace(it, qid=0) for it in moved.labels.labels()] == [replace(it, qid=0) for it in kept]
    assert moved.review().decisions() and moved.review().labels() == reviewed != whenabouts.labels.read(
        STORED / "labels.jsonl"
    )
