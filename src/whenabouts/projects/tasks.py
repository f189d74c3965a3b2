"""What each kind of job does: it calls one verb on the project's labels, footage and model."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.storage import write_text
from whenabouts.inference.model import Model
from whenabouts.labels.label import Label
from whenabouts.labels.problems import counted
from whenabouts.labels.reading import read
from whenabouts.labels.writing import write
from whenabouts.library.catalogue import Entry
from whenabouts.projects.audit_wording import in_plain_words
from whenabouts.projects.found import as_stored
from whenabouts.projects.jobs import Job
from whenabouts.projects.models import ClassResult, ModelRecord
from whenabouts.projects.project import Project
from whenabouts.video.files import video_files

if TYPE_CHECKING:
    from whenabouts.metrics.detection import ClassScores

Outcome = tuple[str, list[dict[str, Any]]]
"""A sentence on how it went, and the moments that were found."""
_FAILURES_NAMED = 3
_LEFT_OUT = "left-out"
_MOST_QUERIES = 50  # of the labels, where the model has no classes of its own


def perform(project: Project, job: Job) -> Outcome:
    return {"index": _index, "train": _train, "detect": _detect, "suggest": _suggest, "audit": _audit}[job.kind](
        project, job
    )


def _index(project: Project, job: Job) -> Outcome:
    from whenabouts.search.index import index

    found = video_files([job.request["folder"]], with_sound=True)
    if not (files := list(filter(project.footage.is_allowed, found))):  # a link may lead anywhere
        raise WhenaboutsError(f"{job.request['folder']} holds no videos")
    encoder, step = encoding_for(project, _model(project, job))
    done = index(files, library=project.library, encoder=encoder, seconds_per_row=step, device=project.device)
    said = [f"{counted(len(done.entries), 'video')} can be searched."]
    if done.failures:
        named = "; ".join(f"{failure.path.name}: {failure.reason}" for failure in done.failures[:_FAILURES_NAMED])
        said.append(f"{len(done.failures):,} could not be read ({named}).")
    if len(files) < len(found):
        said.append(f"Left out: {counted(len(found) - len(files), 'link')} to outside the folders that may be added.")
    return " ".join(said), []


def _train(project: Project, job: Job) -> Outcome:
    from whenabouts.training.train import train

    scratch, labels = project.jobs.scratch(job.id), _labels(project, job)
    source = _source(project, labels)
    trained = train(labels, out=scratch / "model", complete=job.request["complete"], overwrite=True, **source)
    if not (scratch / "name").exists():  # so that a job which is stopped just here makes one model, not two
        write_text(scratch / "name", project.models.new_name())
    name = (scratch / "name").read_text()
    shutil.copytree(scratch / "model", project.models.folder / name, dirs_exist_ok=True)
    verdict = trained.verdict or ("" if trained.classes else _recall_in_words(trained.scores))
    record = ModelRecord(
        name=name,
        made=f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}",
        labels=_marks_in(labels),
        verdict=f"{verdict} {_left_out(project, job)}".strip(),
        queries=list(trained.model.classes),
        classes=_results(trained.classes),
        untrained_classes=_results(trained.untrained_classes),
    )
    project.models.add(record)
    return f"Model {name} now answers. {record.verdict}".strip(), []


def _detect(project: Project, job: Job) -> Outcome:
    from whenabouts.search.detect import detect

    model, asked = _model(project, job), job.request
    queries = (
        asked["queries"] or (model and model.classes) or [it.query for it in project.labels.queries(_MOST_QUERIES)]
    )
    if not queries:
        raise WhenaboutsError("there is nothing to look for; label some moments first")
    moments = detect(
        model=model,
        queries=queries,
        library=project.library,
        videos=asked["videos"],
        since=asked["since"],
        until=asked["until"],
        device=project.device,
    )
    videos = len({moment.video for moment in moments})
    # Another model may answer by the time that this is read.
    name = Path(asked["model"] or "").name
    finder = f"Model {name}" if name.isdecimal() else "The model given at start" if name else "With no training, it"
    said = f"{finder} found {counted(len(moments), 'moment')} in {counted(videos, 'video')}."
    return said, list(map(as_stored, moments))


def _suggest(project: Project, job: Job) -> Outcome:
    from whenabouts.search.suggest import suggest

    source = _source(project, None)
    labels = suggest(_labels(project, job), model=_model(project, job), top=job.request["top"], **source)
    videos, moments = project.footage.videos(), []
    for label in labels:
        entry, score = videos.by_name[label.video], label.extra["score"]
        moment = Moment(entry.name, *label.spans[0], score, video_id=entry.id, path=entry.path)
        moments.append(as_stored(replace(moment, query=label.query)))
    return f"{counted(len(moments), 'question')} to answer.", moments


def _audit(project: Project, job: Job) -> Outcome:
    from whenabouts.auditing.audit import audit

    labels = _labels(project, job)
    summary = audit(labels, out=project.audits.own, overwrite=True, **_source(project, labels)).summary
    return f"{in_plain_words(summary)[0]} {_left_out(project, job)}".strip(), []


def _labels(project: Project, job: Job) -> list[Label]:
    """As they were when the job first began, so that it can carry on after a restart however they have changed."""
    file = project.jobs.scratch(job.id) / "labels.jsonl"
    if not file.exists():
        usable = _learnable(project)
        labels = [label for label in project.labels.labels(with_unchecked=False) if label.video in usable]
        if not any(label.spans for label in labels):
            raise WhenaboutsError("no span is marked right in a video that is indexed and unchanged; mark some first")
        write_text(file.with_name(_LEFT_OUT), str(_marks_in(project.labels.labels()) - _marks_in(labels)))
        write(labels, file, overwrite=True)
    return read(file)


def _marks_in(labels: list[Label]) -> int:
    """What the page counts as labels."""
    return sum(len(label.spans) + len(label.wrong) + label.absent for label in labels)


def _left_out(project: Project, job: Job) -> str:
    count = int((project.jobs.scratch(job.id) / _LEFT_OUT).read_text())
    why = "in videos that have changed, are not in the footage or have no picture"
    return f"It left out {counted(count, 'label')} {why}." if count > 0 else ""


def _learnable(project: Project) -> dict[str, Entry]:
    """Video files with pictures; or, where there are none, the imported features."""
    entries = [
        each for each in project.footage.videos().by_name.values() if each.recipe.width and each.state() == "current"
    ]
    return {entry.name: entry for entry in [entry for entry in entries if entry.path] or entries}


def _source(project: Project, labels: list[Label] | None) -> dict[str, Any]:
    """Where the verbs find the videos of these labels, or all videos."""
    usable = _learnable(project)
    names = usable if labels is None else dict.fromkeys(label.video for label in labels)
    entries = [usable[name] for name in names if name in usable]
    if entries and not entries[0].path:
        if len(origins := {entry.origin for entry in entries}) > 1:
            raise WhenaboutsError("these videos' features were imported from several files; train from the terminal")
        return {"features": origins.pop(), "encoder": entries[0].recipe.encoder, "device": project.device}
    files, encoder = [entry.origin for entry in entries], encoding_for(project, None)[0]
    return {"videos": files, "library": project.library.path, "encoder": encoder, "device": project.device}


def encoding_for(project: Project, model: Model | None) -> tuple[str | None, float | None]:
    """New videos are encoded as the model's own were, else as the library's, or they could not be searched together."""
    if model:
        return model.encoder_for_videos(None), model.recipe.seconds_per_row
    if project.encoder:
        return project.encoder, None
    recipes = [entry.recipe for entry in project.footage.videos().by_id.values() if entry.path and entry.recipe.width]
    main = next((recipe for recipe in project.library.recipes() if recipe in recipes), None)
    return (main.encoder, main.seconds_per_row) if main else (None, None)


def _model(project: Project, job: Job) -> Model | None:
    """The one that answered when the job was asked for."""
    folder: str | None = job.request["model"]
    return None if folder is None else Model.load(project.folder / Path(folder))


def _recall_in_words(scores: Mapping[str, Mapping[str, float]]) -> str:
    """For labels whose sentences hardly repeat, and so have no classes to score."""
    if not scores:
        return "There were too few labels to test it on."
    said = f"On labels that it had not seen, its first answer was right {scores['trained']['R1@0.5']:.0f}% of the time"
    before = scores.get("training-free")
    return f"{said}, against {before['R1@0.5']:.0f}% with no training." if before else f"{said}."


def _results(classes: Mapping[str, ClassScores]) -> dict[str, ClassResult]:
    return {query: ClassResult.model_validate(scores.as_dict()) for query, scores in classes.items()}
