import subprocess
import sys
import time

import httpx
import pytest
from generated_videos import write_video

from whenabouts import Project, WhenaboutsError
from whenabouts.projects import worker
from whenabouts.projects.footage import NotAllowed
from whenabouts.projects.models import ModelRecord


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_server_that_is_killed_in_a_job_loses_no_label_and_the_job_carries_on(gate):
    for start in (1, 7, 12):
        other = gate.index(write_video(gate.file.with_name(f"{start}.mp4"), 20, (start, start + 4), rate=2))
        gate.labels.mark("the signal shows", other, (start, start + 4))
    gate.labels.mark("the signal shows", gate.index(write_video(gate.file.with_name("gone.mp4"), 4, rate=2)), (0, 2))
    gate.file.with_name("gone.mp4").unlink()
    command = [sys.executable, "-m", "whenabouts", "serve", "--port", "0", "--project", gate.project.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address, _, token = server.stdout.readline().strip().partition("?token=")
            with httpx.Client(
                base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
            ) as api:
                job = api.post("/api/jobs/train", json={}).json()["id"]
                until(lambda: gate.project.jobs.get(job).state == "running")
                api.post("/api/labels", json={"query": "the signal shows", "video_id": gate.id, "span": [4, 8]})
        finally:
            server.kill()
        server.stderr.read()  # it ends only when the job's process has gone too
    project = Project(gate.project.folder)
    assert (project.jobs.get(job).state, project.labels.listed()[0]) == ("running", 5)
    with project.running():
        assert "It left out 1 label in videos that have changed" in project.jobs.wait(job).message
    assert ([model.queries for model in project.models.all()], project.models.in_use()) == ([["the signal shows"]], "1")


def test_a_cancelled_job_stops_and_leaves_nothing(gate):
    gate.labels.mark("a van", gate.id, (4, 8))
    jobs, job = gate.project.jobs, gate.project.start_training()
    assert gate.project.start_training() == job
    jobs.scratch(job.id).mkdir(parents=True)
    with gate.project.running():
        until(lambda: jobs.get(job.id).state == "running")
        jobs.cancel(job.id)
        until(lambda: not jobs.scratch(job.id).exists())
    assert (jobs.get(job.id).state, gate.project.models.all()) == ("cancelled", [])


def test_a_job_that_cannot_be_done_says_why(gate):
    with pytest.raises(WhenaboutsError, match="nothing to learn from"):
        gate.project.start_audit()
    gate.labels.mark("a van", gate.id, (4, 8))
    write_video(gate.file, 9, rate=2)
    worker.run(gate.project, (job := gate.project.start_audit()).id)
    assert "indexed and unchanged" in gate.project.jobs.get(job.id).message


def test_only_folders_under_those_given_or_the_home_are_added_or_listed(gate, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_video(tmp_path / "home" / "own" / "a.mp4", 2, rate=2)
    outside = write_video(tmp_path / "videos-private" / "b.mp4", 3, rate=2).parent
    (tmp_path / "videos" / "link").symlink_to(outside)
    project = Project(tmp_path / "p", footage=tmp_path / "videos", encoder=gate.project.encoder)
    for folder in outside, tmp_path, tmp_path / "videos" / "link", f"{tmp_path}/videos/..", tmp_path / "missing":
        for verb in project.add_footage, project.footage.browse:
            with pytest.raises(NotAllowed):
                verb(str(folder))
    assert project.footage.browse(str(tmp_path / "videos")).folders == []
    for folder in "~/own", tmp_path / "videos":
        worker.run(project, (job := project.add_footage(folder)).id)
    assert "Left out: 1 link" in project.jobs.get(job.id).message
    assert [entry.origin.name for entry in project.library.entries()] == ["a.mp4", "gate.mp4"]


def test_a_model_given_at_start_answers_until_another_is_chosen(tmp_path):
    scores = {"made": "", "labels": 1, "verdict": "", "queries": [], "classes": {}, "untrained_classes": {}}
    Project(tmp_path).models.add(ModelRecord(name="1", **scores))
    models, chosen = Project(tmp_path, model="elsewhere").models, []
    for name in "1", "given", "untrained":
        chosen.append(models.named(models.in_use()))
        models.use(name)
    assert (chosen, models.in_use()) == (["elsewhere", tmp_path / "models" / "1", "elsewhere"], "untrained")
    with pytest.raises(WhenaboutsError, match="no model"):
        models.use("../1")
