"""The spans that are marked right, in the short form that needs no more than a search; and the labels' export."""

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel

from whenabouts.core.console import printable
from whenabouts.projects.project import Project
from whenabouts.web.api.common import SENDS_LABELS, Body, ExportFormat, RowId, Seconds, label_file


class KeepRequest(Body):
    query: str
    video_id: str
    start: Seconds
    end: Seconds


class Kept(BaseModel):
    id: int
    query: str
    video: str
    video_id: str
    duration: float
    start: float
    end: float


class KeptMoments(BaseModel):
    path: str
    moments: list[Kept]


def routes(project: Project) -> APIRouter:
    router, labels = APIRouter(prefix="/kept", tags=["labels"]), project.labels

    @router.get("")
    def list_kept() -> KeptMoments:
        """Oldest first."""
        moments = [Kept(**mark._asdict()) for mark in reversed(labels.listed(kind="right")[1])]
        return KeptMoments(path=printable(str(labels.path)), moments=moments)

    @router.post("", status_code=201)
    def keep(asked: KeepRequest) -> Kept:
        """Keep a moment as a label. It is on the disk when this answers."""
        return Kept(**labels.mark(asked.query, asked.video_id, (asked.start, asked.end), merge=False)._asdict())

    @router.delete("/{id}", status_code=204)
    def remove_kept(id: RowId) -> None:
        labels.remove(id)

    @router.get("/export", **SENDS_LABELS)
    def export_kept(format: ExportFormat = "jsonl") -> FileResponse:
        """All the labels, as a file that `train` takes. Those whose video has changed have a `to_check` field."""
        return label_file("kept", format, labels.labels())

    return router
