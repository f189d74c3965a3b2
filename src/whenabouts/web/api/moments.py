"""Moments as the page shows them, whether a search or a job found them, and their export."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from whenabouts.core.console import printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import checked_span
from whenabouts.core.storage import write_text
from whenabouts.exports.tables import Format, render
from whenabouts.projects.found import moved
from whenabouts.projects.marks import Mark
from whenabouts.projects.project import Project
from whenabouts.web.api.common import Body, Seconds, ShownAs, download, media_type_of, sends

SENDS_MOMENTS = sends("application/octet-stream")


class ChosenMoment(BaseModel):
    video_id: str
    start: Seconds
    end: Seconds
    score: float = Field(description="The chance that it is right, given how much was searched.")
    matched: Literal["picture", "words"] = "picture"
    words: str | None = Field(None, description="What is said there, where that is what matched.")
    recorded: str | None = Field(None, description="The time of day at `start`, in ISO 8601 with the server's offset.")
    recorded_from: Literal["metadata", "name"] | None = None
    note: str | None = Field(None, description="Set where the sentence's things are seen, but not its action or order.")


class Verdict(BaseModel):
    marked: Literal["right", "wrong"] | None = Field(description="What the project's labels say of it.")
    label_id: int | None = Field(description="The label that says so.")
    label_span: tuple[float, float] | None = Field(description="That label's own span, unless it is `absent`.")


class FoundMoment(Verdict, ChosenMoment):
    query: str
    video: str = Field(description="The file's path, or the video's id where its features were imported.")
    shown_as: ShownAs
    duration: float
    has_file: bool = Field(description="False for imported features.")


class AskedMoment(Body):
    query: str
    video_id: str
    start: Seconds
    end: Seconds


class VerdictRequest(Body):
    moments: list[AskedMoment]


class ExportedMoment(ChosenMoment):
    moved_to: tuple[Seconds, Seconds] | None = Field(None, description="The span to give it, if it was adjusted.")


class ExportRequest(Body):
    query: str = Field(min_length=1)
    format: Format
    moments: list[ExportedMoment] = Field(description="As a search gave them.")


def routes(project: Project) -> APIRouter:
    router = APIRouter(tags=["search"])

    @router.post("/moments/verdicts")
    def judge_moments(asked: VerdictRequest) -> list[Verdict]:
        """What the labels now say of each of these moments."""
        entries = project.footage.videos().by_id
        moments = [
            Moment(entries[it.video_id].name if it.video_id in entries else "", it.start, it.end, 0, query=it.query)
            for it in asked.moments
        ]
        return list(map(_verdict, project.labels.verdicts(moments)))

    @router.post("/moments/export", **SENDS_MOMENTS)
    def export_moments(asked: ExportRequest) -> FileResponse:
        """In any format that `find` has."""
        moments = []
        for chosen in asked.moments:
            entry = project.footage.entry(chosen.video_id)
            fields = chosen.model_dump(exclude={"moved_to"})
            fields["recorded"] = _time(chosen.recorded)
            span = checked_span(*(chosen.moved_to or (chosen.start, chosen.end)), entry.duration)
            moments.append(moved(Moment(**fields, video=entry.name, path=entry.path), span))
        return moment_file("moments", asked.format, moments, asked.query)

    return router


def described(moments: Sequence[Moment], project: Project, query: str = "") -> list[FoundMoment]:
    """A video that has left the library since the search is left out."""
    videos, found = project.footage.videos(), []
    for moment, mark in zip(moments, project.labels.verdicts(moments, query), strict=True):
        if entry := videos.by_id.get(moment.video_id):
            fields = {
                "query": moment.query or query,
                "video": printable(moment.video),
                "shown_as": videos.short_name(moment.video),
                "video_id": entry.id,
                "duration": entry.duration,
                "has_file": entry.path is not None,
            }
            found.append(FoundMoment.model_validate(moment.as_dict() | fields | _verdict(mark).model_dump()))
    return found


def moment_file(stem: str, format: Format, moments: Sequence[Moment], title: str) -> FileResponse:
    if not moments:
        raise WhenaboutsError("there are no moments to export")
    text, suffix = render(moments, format, title), "txt" if format == "table" else format
    return download(f"{stem}.{suffix}", media_type_of(suffix), lambda out: write_text(out, text))


def _verdict(mark: Mark | None) -> Verdict:
    if mark is None:
        return Verdict(marked=None, label_id=None, label_span=None)
    span = None if mark.kind == "absent" else mark.span
    return Verdict(marked="right" if mark.kind == "right" else "wrong", label_id=mark.id, label_span=span)


def _time(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text else None
    except ValueError as error:
        raise WhenaboutsError(f"{text!r} is no time in ISO 8601") from error
