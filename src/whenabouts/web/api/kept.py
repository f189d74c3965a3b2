"""Moments kept as labels."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse
from pydantic import BaseModel

from whenabouts.core.console import printable
from whenabouts.library.catalogue import Library
from whenabouts.projects.kept import Kept, KeptLabels
from whenabouts.search.request import check_request
from whenabouts.web.api.common import SENDS_LABELS, Body, ExportFormat, RowId, Seconds, entry_of, label_file


class KeepRequest(Body):
    query: str
    video_id: str
    start: Seconds
    end: Seconds


class KeptMoments(BaseModel):
    path: str
    moments: list[Kept]


def routes(kept: KeptLabels, library: Library) -> APIRouter:
    router = APIRouter(prefix="/kept", tags=["kept"])

    @router.get("")
    def list_kept() -> KeptMoments:
        return KeptMoments(path=printable(str(kept.path)), moments=kept.all())

    @router.post("", status_code=201)
    def keep(asked: KeepRequest) -> Kept:
        """Keep a moment as a label. It is on the disk when this answers."""
        check_request(asked.query, 1, None)
        return kept.keep(asked.query, entry_of(library, asked.video_id), asked.start, asked.end)

    @router.delete("/{id}", status_code=204)
    def remove_kept(id: RowId) -> None:
        if not kept.remove(id):
            raise HTTPException(404, "that label has already been removed")

    @router.get("/export", **SENDS_LABELS)
    def export_kept(format: ExportFormat = "jsonl") -> FileResponse:
        """A label file that `train` takes."""
        return label_file("kept", format, kept.labels())

    return router
