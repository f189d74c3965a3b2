"""What several routes share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import Path as InPath
from fastapi import Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.background import BackgroundTask

from whenabouts import labels
from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels import limits
from whenabouts.labels.label import Label

Offset = Annotated[int, Query(ge=0, lt=2**63)]
Limit = Annotated[int, Query(ge=0, le=1000)]
Seconds = Annotated[float, Field(ge=0, le=limits.SECONDS)]
ShownAs = Annotated[str, Field(description="The file's name, with as many folders as tell it from its namesakes.")]
RowId = Annotated[int, InPath(ge=1, lt=2**63)]
ExportFormat = Literal["jsonl", "csv"]
_EXPORT_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    detail: str = Field(description="One line that names the cause and the cure.")


def sends(*media_types: str) -> dict[str, Any]:
    """A route's description, where it answers with a file."""
    content = {media_type: {"schema": {"type": "string", "format": "binary"}} for media_type in media_types}
    return {"response_class": FileResponse, "responses": {200: {"content": content}}}


SENDS_LABELS = sends(*_EXPORT_TYPES.values())


def download(name: str, media_type: str, write: Callable[[Path], object]) -> FileResponse:
    """A file that exists only until it has been sent."""
    folder = TemporaryDirectory(prefix="whenabouts-")
    try:
        write(path := Path(folder.name, name))
    except BaseException:
        folder.cleanup()
        raise
    return FileResponse(path, media_type=media_type, filename=name, background=BackgroundTask(folder.cleanup))


def media_type_of(suffix: str) -> str:
    return _EXPORT_TYPES.get(suffix.lower().lstrip("."), "application/octet-stream")


def label_file(stem: str, format: ExportFormat, exported: Sequence[Label]) -> FileResponse:
    if not exported:
        raise WhenaboutsError("there are no labels to export")
    return download(f"{stem}.{format}", _EXPORT_TYPES[format], lambda path: labels.write(exported, path))
