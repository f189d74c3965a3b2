"""How quick and steady `serve` is: over 100 hours, under 16 clients, and with 10,000 videos and 50,000 labels.

python -m benchmarks.web DATA [SECONDS_OF_LOAD]      (0 times the large project alone; Linux, with Chromium on PATH)
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.search import QUERIES, _seconds, generate
from tests.support.made_audits import audit_of
from whenabouts.auditing.report import write_report
from whenabouts.auditing.results import CORRECTED, FINDINGS
from whenabouts.core.spans import Span
from whenabouts.demonstration.footage import render
from whenabouts.labels.label import Label
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.digests import MARK_LENGTH, digest
from whenabouts.projects.project import Project
from whenabouts.video.files import file_stamp

HOURS, CLIENTS, LABELS, VIDEOS, SECONDS = 100, 16, 50_000, 10_000, 20
# By the page's own clock, from the key to the frame after the list of moments has changed.
WATCH_ENTER = """() => {
    window.waited = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
        const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp)));
        for (const selector of ["#search-work .list", "#search-blank"]) {
            const watcher = new MutationObserver(() => (watcher.disconnect(), painted()));
            watcher.observe(document.querySelector(selector), { childList: true });
        }
    }, { once: true }));
}"""


def measure(data: Path, seconds_of_load=60.0) -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch = Path(name)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        results = _time_report(scratch, page)
        results += _time_large_project(scratch, page)
        if not seconds_of_load:
            return results
        generate(Library(scratch / "library"), HOURS)
        started = time.perf_counter()
        with _server(scratch / "library", "--audit", scratch / "audit", "--kept", scratch / "kept") as (
            process,
            address,
        ):
            results += _time_opening(scratch / "audit", page, address, started)
            results += _time_searches(page, address)
            page.close()
            return results + _under_load(process, address, seconds_of_load)


@contextmanager
def _server(library, *more):
    options = ["--port", "0", "--library", library, *more]
    with subprocess.Popen([sys.executable, "-m", "whenabouts", "serve", *options], stdout=subprocess.PIPE) as process:
        try:
            yield process, process.stdout.readline().decode().strip()
        finally:
            process.terminate()


def _api(address):
    base, _, token = address.partition("?token=")
    return httpx.Client(base_url=base, headers={"Authorization": f"Bearer {token}"}, timeout=300, trust_env=False)


def _time_report(scratch, page):
    render(scratch, 1, seed=0)
    draw = random.Random(0)
    labels = [
        Label(
            qid, f"{draw.choice(QUERIES)} {qid}", f"v{qid // 4}", (Span(start, start + 5),), 20.0, extra={"by": "ana"}
        )
        for qid, start in enumerate(round(draw.uniform(0, 15), 1) for _ in range(LABELS))
    ]
    suspects = dict.fromkeys(range(0, LABELS, 5), ("wrong place", [(3.0, 9.0)]))
    audit = audit_of(labels, suspects, {label.video: scratch / "lakeside-00.mp4" for label in labels})
    audit.save(scratch / "audit")
    report = scratch / "audit" / "report.html"
    writing, opening = _seconds(write_report, audit, report), _seconds(page.goto, report.as_uri())
    figure = f"{writing:.1f} s to write, {opening:.1f} s to open, {report.stat().st_size / 1e6:.1f} MB"
    return [(f"the report of {LABELS:,} labels", figure, "")]


def _time_opening(audit, page, address, started):
    listening = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#suspects .item")
    shown = time.perf_counter()
    lines = [line for name in (FINDINGS, CORRECTED) for line in (audit / name).read_text().splitlines()]
    parsing = _seconds(all, map(json.loads, lines))
    return [
        (f"an audit of {LABELS:,} labels, from the command to its first suspect", f"{shown - started:.1f} s", "2 s"),
        ("  of that, the page", f"{shown - listening:.2f} s", ""),
        ("  against json.loads of its lines alone", f"{(shown - started) / parsing:.1f} times as long", ""),
    ]


def _time_large_project(scratch, page):
    library = _many_videos(scratch)
    draw, names = random.Random(0), [entry.name for entry in library.entries()]
    labels = [
        Label(qid, draw.choice(QUERIES), names[qid % VIDEOS], (Span(start, start + 3),))
        for qid in range(LABELS)
        for start in [4.0 * (qid // VIDEOS)]
    ]
    importing = _seconds(Project(scratch / "project", library=library).import_labels, labels)
    results = [(f"{VIDEOS:,} videos: importing {LABELS:,} labels", f"{importing:.1f} s", "")]
    views = {
        "footage": "#videos li",
        "video?id=v7": "#video-labels .item",
        "search": "#search-blank .pill",
        "labels": "#labels .item",
        "labels?text=hammock": "#labels .item",
        "teach": "#examples li",
        "review": "#suspects .item",
    }
    server = _server(library.path, "--project", scratch / "project", "--audit", scratch / "audit")
    with server as (_, address), _api(address) as api:
        _wait_until_warm(api)
        page.goto(address)
        for view, sign in views.items():
            page.goto("about:blank")
            started = time.perf_counter()
            page.goto(f"{api.base_url}#{view}", wait_until="commit")
            page.wait_for_function("sign => document.querySelector(sign)", arg=sign)
            results.append((f"  loading the page at #{view}", f"{time.perf_counter() - started:.2f} s", "1 s"))
        page.goto(f"{api.base_url}#teach")  # an open page asks how the job is going
        for during in ("with no job", "while training"):
            waits = [_seconds(api.post, "api/search", json={"query": query}) for query in 2 * QUERIES]
            results.append(
                (f"  a search {during}, 95th percentile", f"{1000 * np.percentile(waits, 95):.0f} ms", "300 ms")
            )
            job = api.post("api/jobs/train", json={}).json()
            time.sleep(5 * (job["state"] == "waiting"))
        assert job["state"] == "running", job
        page.goto("about:blank")
    return results


def _many_videos(scratch):
    """Links to one file, in a hundred folders, each with rows of its own."""
    generate(source := Library(scratch / "rows"), -(-VIDEOS * SECONDS // 3600))
    rows, recipe = np.concatenate([source.vectors(entry) for entry in source.entries()]), source.recipes()[0]
    files = [scratch / "footage" / f"day{number // 100}" / f"clip{number % 100}.mp4" for number in range(VIDEOS)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.hardlink_to(scratch / "lakeside-00.mp4")
    (library := Library(scratch / "many")).vectors_folder.mkdir(parents=True)
    entries = []
    for number, file in enumerate(files):
        content = digest(number)[:-MARK_LENGTH] + digest()[:MARK_LENGTH]  # the mark of an encoder from the hub
        rows[number * SECONDS :][:SECONDS].tofile(library.vectors_file(content))
        entries.append(Entry(f"v{number}", file, "", file_stamp(file), content, recipe, SECONDS, float(SECONDS)))
    library.update(entries)
    return library


def _wait_until_warm(api):
    while not api.get("api/library").json()["warm"]:
        time.sleep(0.5)


def _time_searches(page, address):
    with _api(address) as api:
        _wait_until_warm(api)
        bare = [_seconds(api.post, "api/search", json={"query": query}) for query in QUERIES]
    page.click("#search-tab")
    page.wait_for_selector("#search-blank h2")
    waits = []
    for query in QUERIES:  # more than a searcher remembers, so each is encoded again
        page.fill("#query", query)
        page.wait_for_timeout(200)  # the least that typing would take
        page.evaluate(WATCH_ENTER)
        page.keyboard.press("Enter")
        waits.append(page.evaluate("waited"))
    return [
        (f"Enter to moments on screen, {HOURS} hours, 95th percentile", f"{np.percentile(waits, 95):.0f} ms", "300 ms"),
        ("  against the request alone", f"{np.median(waits) / 1000 / np.median(bare):.1f} times as long", ""),
    ]


def _under_load(process, address, seconds):
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [threads.submit(_client, address, seed, deadline) for seed in range(CLIENTS)]
        memory = []
        while time.monotonic() < deadline:
            time.sleep(seconds / 60)
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            memory.append(next(int(line.split()[1]) for line in status if line.startswith("RssAnon")) / 1024)
        answers = [answer for client in clients for answer in client.result()]
    thirds = ", ".join(f"{np.median(third):.0f}" for third in np.array_split(memory, 3))
    return [
        (f"{CLIENTS} clients for {seconds:g} s", f"{answers.count(False)} errors in {len(answers):,} requests", "none"),
        ("  the server's own memory in each third", f"{thirds} MB", "level"),
    ]


def _client(address, seed, deadline):
    """Search, watch, keep and review without a pause. Returns whether each request succeeded."""
    draw, succeeded = random.Random(seed), []

    def ask(method, path, **options):
        answer = api.request(method, f"api/{path}", **options).raise_for_status()
        succeeded.append(True)
        return answer

    with _api(address) as api:
        while time.monotonic() < deadline:
            try:
                query = f"{draw.choice(QUERIES)} at {draw.randrange(1000)}"
                moment = ask("POST", "search", json={"query": query, "min_score": 0}).json()["moments"][0]
                ask("GET", f"videos/{moment['video_id']}/relevance", params={"query": query})
                ask("POST", "kept", json={"query": query} | {key: moment[key] for key in ("video_id", "start", "end")})
                suspect = ask("GET", "review/labels", params={"offset": draw.randrange(LABELS)}).json()[0]
                video, start = f"videos/{suspect['video_id']}", suspect["spans"][0][0]
                ask("GET", f"{video}/thumbnail", params={"at": start})
                ask("GET", f"{video}/file", headers={"Range": "bytes=1000-99999"})
                ask("GET", f"{video}/{draw.choice(['preview', 'clip'])}", params={"start": start, "end": start + 1})
                ask("POST", "review/decisions", json={"key": suspect["key"], "action": "keep"})
                ask("GET", "review")
            except httpx.HTTPError:
                succeeded.append(False)
    return succeeded


if __name__ == "__main__":
    for work, figure, target in measure(Path(sys.argv[1]), *map(float, sys.argv[2:])):
        print(f"{work}: {figure}" + (f" (target {target})" if target else ""))
