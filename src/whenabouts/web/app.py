"""The page and the API as one application."""

from __future__ import annotations

import mimetypes
import traceback
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from whenabouts.core.console import printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import LOOK, StrPath
from whenabouts.core.version import __version__
from whenabouts.library.catalogue import Library
from whenabouts.projects.database import NotFound, Outdated, StorageError
from whenabouts.projects.footage import NotAllowed
from whenabouts.projects.project import Project
from whenabouts.web.api import footage as footage_api
from whenabouts.web.api import jobs, labels, moments, review, search, state, videos
from whenabouts.web.api import kept as kept_api
from whenabouts.web.api.common import Problem
from whenabouts.web.guard import Guard, token_and_key
from whenabouts.web.search_thread import SearchThread

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

_STATIC = Path(__file__).with_name("static")


def create_app(
    *,
    project: StrPath | None = None,
    footage: StrPath | Iterable[StrPath] = (),
    encoder: StrPath | None = None,
    audit: StrPath | None = None,
    model: Model | StrPath | None = None,
    library: StrPath | Library | None = None,
    kept: StrPath | None = None,
    host: str = "127.0.0.1",
    token: str | None = None,
    device: str | None = None,
) -> FastAPI:
    """Make the page and its API, for a server of your own to run.

    Args:
        project: A folder for the labels, decisions, models and audits; by default the platform's data folder.
        footage: Folders under which the page may add footage, besides the user's home.
        encoder: The CLIP or SigLIP model for new footage; by default that of the model in use, else the library's.
        audit: An audit's folder, to review. With `project` it is copied in, with its decisions.
        model: A trained model or its folder, to search with.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        kept: A database of kept labels. With `project` its labels are copied in; without, it holds the labels.
        host: The address that the server listens on, which decides the `Host` headers that are accepted.
        token: The secret that every visitor needs; by default `WHENABOUTS_TOKEN`, or else a new one.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        An ASGI application. Its `state.token` is the token, given or made. Jobs run between its startup and
        its shutdown.

    Raises:
        WhenaboutsError: The project, the audit or the model cannot be read.
    """
    opened = Project(
        project, library=library, footage=footage, kept=kept, audit=audit, model=model, encoder=encoder, device=device
    )
    token, key = token_and_key(token, host, opened.folder)
    opened.check()
    searching = SearchThread(opened)
    if audit is None:
        searching.warm()

    @asynccontextmanager
    async def running_jobs(_: FastAPI) -> AsyncIterator[None]:
        with opened.running():
            yield

    app = FastAPI(
        title="whenabouts",
        summary="Find when a sentence happens in a video, label it, train and detect, and review an audit.",
        lifespan=running_jobs,
        version=__version__,
        docs_url=None,  # both of these load scripts from the internet
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
        exception_handlers=dict.fromkeys((WhenaboutsError, HTTPException, RequestValidationError, Exception), _problem),
    )
    app.state.token, app.state.project = token, opened
    app.add_middleware(Guard, host=host, token=token, key=key)
    for router in (
        *(part.routes(opened, searching) for part in (state, search)),
        *(part.routes(opened) for part in (footage_api, videos, moments, labels, kept_api, jobs, review)),
    ):
        app.include_router(router, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse for a module

    @app.get("/static/look.css", include_in_schema=False)
    def look() -> FileResponse:
        return FileResponse(LOOK)

    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    return app


async def _problem(_: Request, error: Exception) -> JSONResponse:
    status, detail, headers = 400, str(error), None
    match error:
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers
        case RequestValidationError():
            first = error.errors()[0]
            status, detail = 422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        case NotAllowed():
            status = 403
        case NotFound():
            status = 404
        case Outdated():
            status = 409
        case StorageError():
            status = 507
        case WhenaboutsError():
            pass
        case _:
            traceback.print_exception(error)
            status, detail = 500, "the server failed; its terminal says why"
    return JSONResponse({"detail": printable(detail)}, status, headers)
