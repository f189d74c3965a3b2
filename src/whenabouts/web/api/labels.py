"""A project's labels, a span at a time."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.options import Reading, TimeUnit
from whenabouts.projects.importing import Imported
from whenabouts.projects.labelling import QueryCount
from whenabouts.projects.marks import Kind, Mark, Step
from whenabouts.projects.project import Project
from whenabouts.web.api.common import Body, Limit, Offset, RowId, Seconds, ShownAs

FileName = Annotated[str, Query(pattern=r"^[^/\\\x00]*[^/\\\x00.]$", max_length=200, description="With its suffix.")]


class Marked(BaseModel):
    id: int
    query: str
    kind: Kind = Field(description="The query happens in the span, does not, or is nowhere in the video.")
    video: str
    shown_as: ShownAs
    video_id: str | None = Field(description="None where the video is not in the library.")
    has_file: bool
    duration: float
    start: float
    end: float
    to_check: bool = Field(description="The video has changed since this was marked.")


class MarkedPage(BaseModel):
    total: int
    labels: list[Marked]


class MarkRequest(Body):
    query: str
    video_id: str
    span: tuple[Seconds, Seconds] | None = Field(None, description="Not needed for `absent`.")
    kind: Kind = "right"


class ChangeRequest(Body):
    query: str | None = None
    span: tuple[Seconds, Seconds] | None = None
    kind: Kind | None = None


class StepRequest(Body):
    step: int | None = Field(None, description="The step that is meant, from `/state`. Any other is refused.")


class StepTaken(BaseModel):
    step: Step
    label: Marked = Field(description="One that the step concerns, which may now be gone.")


def routes(project: Project) -> APIRouter:
    router, labels = APIRouter(prefix="/labels", tags=["labels"]), project.labels

    def described(marks: list[Mark]) -> list[Marked]:
        videos, found = project.footage.videos(), []
        for mark in marks:
            entry = videos.find(mark.video, mark.video_id)
            now: dict[str, object] = {"video_id": entry and entry.id, "has_file": bool(entry and entry.path)}
            now |= {"duration": (entry or mark).duration, "shown_as": videos.short_name(mark.video)}
            found.append(Marked.model_validate(mark._asdict() | now | {"to_check": videos.has_changed(*mark.source)}))
        return found

    @router.get("")
    def list_labels(
        text: Annotated[str, Query(description="Part of a sentence or of a video's path.")] = "",
        query: str | None = None,
        kind: Kind | None = None,
        video_id: str | None = None,
        to_check: bool = False,
        offset: Offset = 0,
        limit: Limit = 50,
    ) -> MarkedPage:
        """Newest first."""
        total, marks = labels.listed(
            text=text, query=query, kind=kind, video_id=video_id, to_check=to_check, offset=offset, limit=limit
        )
        return MarkedPage(total=total, labels=described(marks))

    @router.get("/queries")
    def list_queries(limit: Limit = 200) -> list[QueryCount]:
        """The sentences that are labelled, the most used first."""
        return labels.queries(limit)

    @router.post("", status_code=201)
    def mark(asked: MarkRequest) -> Marked:
        """It replaces what was said of much the same span, and is on the disk when this answers."""
        return described([labels.mark(asked.query, asked.video_id, asked.span, asked.kind)])[0]

    @router.patch("/{id}")
    def change_label(id: RowId, asked: ChangeRequest) -> Marked:
        """Any change, even an empty one, clears `to_check`."""
        return described([labels.change(id, asked.query, asked.span, asked.kind)])[0]

    @router.delete("/{id}", status_code=204)
    def remove_label(id: RowId) -> None:
        labels.remove(id)

    @router.post("/undo")
    def undo_step(asked: StepRequest) -> StepTaken:
        step, mark = labels.undo(asked.step)
        return StepTaken(step=step, label=described([mark])[0])

    @router.post("/redo")
    def redo_step(asked: StepRequest) -> StepTaken:
        step, mark = labels.undo(asked.step, redo=True)
        return StepTaken(step=step, label=described([mark])[0])

    @router.post("/import")
    async def import_labels(
        request: Request,
        name: FileName,
        fps: float | None = None,
        time_unit: TimeUnit | None = None,
        encoding: str | None = None,
        start_timecode: str | None = None,
    ) -> Imported:
        """The body is a label file in any known format. Its videos must be in the library."""
        reading = Reading(fps=fps, time_unit=time_unit, encoding=encoding, start_timecode=start_timecode)
        return await run_in_threadpool(_import_upload, project, name, await request.body(), reading)

    return router


def _import_upload(project: Project, name: str, content: bytes, reading: Reading) -> Imported:
    with TemporaryDirectory(prefix="whenabouts-") as folder:
        file = Path(folder, name)
        try:
            file.write_bytes(content)
            return project.import_labels(file, reading)
        except OSError as error:
            raise WhenaboutsError(f"cannot read {name}: {error.strerror}") from error
        except WhenaboutsError as error:
            error.args = (str(error).replace(str(file), name),)
            raise
