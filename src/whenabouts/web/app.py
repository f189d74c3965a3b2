"""The page and the API as one application."""

from __future__ import annotations

import mimetypes
import traceback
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
from whenabouts.projects.database import StorageError
from whenabouts.projects.kept import KeptLabels
from whenabouts.projects.review import Outdated, Review
from whenabouts.web.api import kept as kept_api
from whenabouts.web.api import review as review_api
from whenabouts.web.api import search as search_api
from whenabouts.web.api import videos as videos_api
from whenabouts.web.api.common import Problem
from whenabouts.web.guard import Guard, chosen_token
from whenabouts.web.search_thread import SearchThread

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

_STATIC = Path(__file__).with_name("static")


def create_app(
    *,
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
        audit: An audit's folder, to review.
        model: A trained model or its folder, to search with.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        kept: The database of kept labels; by default one in the platform's data folder.
        host: The address that the server listens on, which decides the `Host` headers that are accepted.
        token: The secret that every visitor needs; by default `WHENABOUTS_TOKEN`, or else a new one.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        An ASGI application. Its `state.token` is the token, given or made.

    Raises:
        WhenaboutsError: The audit, the model or the kept labels cannot be read.
    """
    token = chosen_token(token)
    library = Library(library)
    review, kept_labels = None if audit is None else Review(audit), KeptLabels(kept, library)
    # A file that cannot be read is refused now, not after the first piece of work.
    kept_labels.all()
    if review:
        review.decisions()
    searching = SearchThread(library, model, device)
    if not review:
        searching.warm()

    app = FastAPI(
        title="whenabouts",
        summary="Find when a sentence happens in a video, keep moments as labels, and review an audit.",
        version=__version__,
        docs_url=None,  # both of these load scripts from the internet
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
        exception_handlers=dict.fromkeys((WhenaboutsError, HTTPException, RequestValidationError, Exception), _problem),
    )
    app.state.token = token
    app.add_middleware(Guard, host=host, token=token)
    for router in (
        search_api.routes(searching),
        videos_api.routes(library, review),
        kept_api.routes(kept_labels, library),
        review_api.routes(review),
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
