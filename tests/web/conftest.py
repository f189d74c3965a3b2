import shutil
import socket
import threading
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import uvicorn
from fastapi.testclient import TestClient
from generated_videos import write_video
from made_audits import MARKUP, audit_of
from tiny_encoders import tiny_siglip

import whenabouts
from whenabouts import encoders
from whenabouts.core.spans import Span
from whenabouts.encoders.bank import SentenceBank
from whenabouts.labels.label import Label
from whenabouts.library.catalogue import Library
from whenabouts.web.app import create_app


@pytest.fixture(scope="package", autouse=True)
def no_token():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("WHENABOUTS_TOKEN", raising=False)
        yield


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture(scope="package")
def footage(tmp_path_factory):
    """A video that browsers play and one that they do not, indexed, with `query` planted in the rows of each event."""
    folder = tmp_path_factory.mktemp("footage")
    events = {"<b>lake.mp4": (30, (12, 18)), "tape.avi": (90, (50, 56))}
    files = {name: write_video(folder / "videos" / name, *timing, rate=5) for name, timing in events.items()}
    encoder, library = tiny_siglip(tmp_path_factory.mktemp("siglip")), Library(folder / "library")
    entries = whenabouts.index(folder / "videos", library=library, encoder=encoder).entries
    sentence = encoders.text_encoder(encoder).encode([MARKUP])[0].sentence
    background = SentenceBank.of(entries[0].recipe.encoder)
    wanted, usual = background.centred(torch.from_numpy(sentence)).numpy(), background.sentences.mean(dim=0).numpy()
    planted = np.column_stack([wanted, usual])
    for entry in entries:
        rows = np.random.default_rng(0).normal(size=(entry.rows, len(wanted)))
        rows -= 0.9 * rows @ planted @ np.linalg.pinv(planted)
        rows[slice(*events[entry.path.name][1])] += 30 * wanted / np.linalg.norm(wanted)
        (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("<f2").tofile(library.vectors_file(entry.content))
    ids = {entry.path.suffix: entry.id for entry in entries}
    return SimpleNamespace(
        library=library,
        encoder=encoder,
        query=MARKUP,
        lake=files["<b>lake.mp4"],
        tape=files["tape.avi"],
        lake_id=ids[".mp4"],
        tape_id=ids[".avi"],
    )


@pytest.fixture
def labels():
    spans = [(0, 5), (20, 26), (1, 3), (25, 29), (12, 18)]
    queries = [MARKUP, "a light comes on", "a horse", "it turns red", "a red square"]
    made = [
        Label(qid, query, "lake", (Span(*map(float, span)),), 30.0, extra={"labeller": "ana", "batch": [qid]})
        for qid, (query, span) in enumerate(zip(queries, spans, strict=True))
    ]
    return [*made, Label("later", "not labelled yet", "lake", (), 30.0)]


@pytest.fixture
def suspects():
    event = [(12.0, 18.0)]
    return {
        0: ("wrong place", event),
        1: ("starts late", event),
        2: ("sentence not in this video", []),
        3: ("wrong place", event),
    }


@pytest.fixture
def audit(tmp_path, labels, suspects):
    """The folder of an audit that had features only."""
    audit_of(labels, suspects).save(tmp_path / "audit")
    return tmp_path / "audit"


@pytest.fixture
def client():
    """Start an application with these options, and return a client that calls it in this process."""

    def start(**options):
        app = create_app(**options)
        return TestClient(app, base_url="http://localhost:8765", headers={"Authorization": f"Bearer {app.state.token}"})

    return start


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def launch(downloads):
    """Start the system's Chromium or Firefox, once."""
    from playwright.sync_api import expect, sync_playwright

    @cache
    def launched(name):
        commands = {
            "chromium": ("chromium", "chromium-browser", "google-chrome"),
            "firefox": ("firefox-esr", "firefox"),
        }
        if (command := next(filter(None, map(shutil.which, commands[name])), None)) is None:
            pytest.skip(f"no {name} on PATH, so the page is not tested in it")
        (downloads / name).mkdir()
        # That channel drives a stock Firefox, over WebDriver BiDi.
        channel = "moz-firefox" if name == "firefox" else None
        return getattr(playwright, name).launch(
            executable_path=command, channel=channel, downloads_path=downloads / name
        )

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield launched


@pytest.fixture
def browser(request, launch):
    return launch(getattr(request, "param", "chromium"))


@pytest.fixture
def visit(browser):
    """Serve an application on a free port and open its page, which must raise nothing and fetch nothing else.

    The page's `project` is the application's, `stop()` stops its server, and `start()` starts a new one there.
    """
    faults = []

    def open_page(**options):
        def start():
            listener = stack.enter_context(socket.create_server(("127.0.0.1", page.port)))
            app = create_app(**options)
            server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none", timeout_graceful_shutdown=0.1))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            page.port, page.project = listener.getsockname()[1], app.state.project
            page.stop = stack.callback(lambda: (setattr(server, "should_exit", True), thread.join()))
            return app.state.token

        page = stack.enter_context(browser.new_context(viewport={"width": 1200, "height": 800})).new_page()
        page.faults, page.start, page.port = faults, start, 0
        token, address = start(), f"http://127.0.0.1:{page.port}/"
        stack.callback(page.context.close)  # before its server stops
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda asked: address in asked.url or asked.url[:5] == "data:" or faults.append(asked))
        page.goto(f"{address}?token={token}")
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []
