"""`whenabouts.serve`: the page, on a port."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import Context
from typing import TYPE_CHECKING
from urllib.parse import quote

import uvicorn

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath, listed
from whenabouts.library.catalogue import Library
from whenabouts.projects.project import Project
from whenabouts.web.app import create_app

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

_SECONDS_TO_FINISH = 1  # a paused player holds its request open for ever


def serve(
    *,
    port: int = 8765,
    project: StrPath | None = None,
    footage: StrPath | Iterable[StrPath] = (),
    encoder: StrPath | None = None,
    audit: StrPath | None = None,
    model: Model | StrPath | None = None,
    library: StrPath | Library | None = None,
    watch: StrPath | Iterable[StrPath] = (),
    kept: StrPath | None = None,
    host: str = "127.0.0.1",
    token: str | None = None,
    device: str | None = None,
) -> None:
    """Print the page's address, which holds the token, and serve the page until interrupted.

    Args:
        port: The port to listen on; 0 is any free one.
        project: A folder for the labels, decisions, models and audits; by default the platform's data folder.
        footage: Folders under which the page may add footage, besides the user's home.
        encoder: The CLIP or SigLIP model for new footage; by default that of the model in use, else the library's.
        audit: An audit's folder, to review. With `project` it is copied in, with its decisions.
        model: A trained model or its folder, to search with.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        watch: Folders whose videos are indexed meanwhile, new ones as soon as they are complete.
        kept: A database of kept labels. With `project` its labels are copied in; without, it holds the labels.
        host: The address to listen on; `0.0.0.0` is all of them.
        token: The secret that every visitor needs; by default `WHENABOUTS_TOKEN`, or else a new one.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Raises:
        WhenaboutsError: The address cannot be listened on, or the project, the audit or the model cannot be read.
    """
    app = create_app(
        project=project,
        footage=[*listed(footage), *listed(watch)],
        encoder=encoder,
        audit=audit,
        model=model,
        library=library,
        kept=kept,
        host=host,
        token=token,
        device=device,
    )
    config = uvicorn.Config(
        app, log_level="critical", ws="none", server_header=False, timeout_graceful_shutdown=_SECONDS_TO_FINISH
    )
    with (
        _listening(host, port) as listener,
        _watching(listed(watch), app.state.project),
        suppress(KeyboardInterrupt),
    ):
        print(_address(host, listener.getsockname()[1], app.state.token), flush=True)
        log.info("Open that address. Whoever has it can watch your videos. Ctrl+C stops the server.")
        _run(uvicorn.Server(config), listener)


def _watching(paths: list[StrPath], project: Project) -> AbstractContextManager[None]:
    if not paths:
        return nullcontext()
    from whenabouts.projects.tasks import encoding_for
    from whenabouts.search.searcher import Searcher
    from whenabouts.search.watch import watching

    library, device = project.library, project.device
    encoder, step = encoding_for(
        project, Searcher(library, project.models.named(project.models.in_use()), device=device).model
    )
    return watching(paths, library=library, encoder=encoder, seconds_per_row=step, device=device)


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        Context().run(server.run, [listener])  # so that answers name fields, not options
        return
    with ThreadPoolExecutor(1) as apart:  # a notebook's own thread already runs a loop
        try:
            apart.submit(server.run, [listener]).result()
        finally:
            server.should_exit = True


def _listening(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise WhenaboutsError(f"{setting('port')} is {port}; it must be from 0 to 65535")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise WhenaboutsError(
            f"cannot listen on {host}, port {port}: {cause}; try another {setting('port')} or {setting('host')}"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms for its head
    return listener


def _address(host: str, port: int, token: str) -> str:
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/?token={quote(token, safe='')}"
