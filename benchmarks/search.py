"""How quick `find` is: warm queries over 100 and 1,000 hours, and a command from a cold start.

python -m benchmarks.search DATA [HOURS...]      (1,000 hours take 7.5 GB of scratch space)
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize

from benchmarks.commands import run
from whenabouts import Label, Span, encoders
from whenabouts.core.spans import iou
from whenabouts.encoders.bank import SentenceBank
from whenabouts.library.catalogue import Entry, Library
from whenabouts.library.recipe import Recipe
from whenabouts.search.searcher import Searcher
from whenabouts.settings.presets import resolve
from whenabouts.training.fitting import fit

ENCODER = encoders.DEFAULT_FRAME_ENCODER
ROWS_PER_VIDEO, ROWS_PER_SCENE, EVENTS_PER_QUERY = 1800, 20, 30
TARGETS = {100: "150 ms", 1000: "1 s"}
QUERIES = [
    f"{who} {what}"
    for who in ("a man", "a woman", "a child", "a dog", "a clown")
    for what in ("jumps into a lake", "opens a gate", "carries a ladder", "sleeps in a hammock")
]


def measure(data: Path, sizes=tuple(TARGETS)) -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        video = data / "videos/open/car-detection.mp4"
        _command_seconds(scratch, video)
        results = [("find in an indexed video, from a cold start", f"{_command_seconds(scratch, video):.1f} s", "4 s")]
    for hours in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            generate(Library(scratch), hours)
            # A process of its own, so that its peak memory is the search's alone.
            child = [sys.executable, "-c", f"import benchmarks.search as s; s.time_queries({scratch!r}, {hours})"]
            results += map(tuple, json.loads(subprocess.run(child, check=True, stdout=subprocess.PIPE).stdout))
            results.append((f"find over {hours:,} hours, from a cold start", f"{_command_seconds(scratch):.1f} s", ""))
    return results


def generate(library, hours):
    """Scenes that lean towards an everyday sentence, with drift and noise; and for each query, events of 2 to 12 s."""
    random, bank = np.random.default_rng(0), SentenceBank.of(ENCODER)
    torch.manual_seed(0)
    topics = normalize(bank.centred(bank.sentences))
    wanted = torch.tensor(np.stack([each.sentence for each in encoders.text_encoder(ENCODER).encode(QUERIES)]))
    wanted, width, videos = normalize(bank.centred(wanted)), topics.shape[1], hours * 3600 // ROWS_PER_VIDEO
    directions = normalize(torch.randn(8 * ROWS_PER_VIDEO, width))
    event_videos = random.integers(videos, size=(len(QUERIES), EVENTS_PER_QUERY))
    library.vectors_folder.mkdir(parents=True)
    entries = []
    for video in range(videos):
        count = ROWS_PER_VIDEO // ROWS_PER_SCENE
        scenes = 0.15 * topics[random.integers(len(topics), size=count)] + 0.55 * normalize(torch.randn(count, width))
        scene_of_row = np.sort(random.integers(count, size=ROWS_PER_VIDEO))
        rows = (scenes + 0.8 * directions[-1])[scene_of_row]
        rows.add_(directions[random.integers(7 * ROWS_PER_VIDEO) :][:ROWS_PER_VIDEO], alpha=0.2)
        for query in np.nonzero(event_videos == video)[0]:
            start = random.integers(ROWS_PER_VIDEO - 12)
            rows[start : start + random.integers(2, 13)] += random.uniform(0.1, 0.25) * wanted[query]
        name = f"video{video}"
        normalize(rows).half().numpy().tofile(library.vectors_file(name))
        recipe = Recipe(width, ENCODER, 1.0)
        entries.append(Entry(name, library.path / "generated.h5", name, "", name, recipe, len(rows), float(len(rows))))
    library.update(entries)


def time_queries(library, hours):
    searcher = Searcher(library)
    sketching = _seconds(searcher.warm)
    # The queries outnumber those that a searcher remembers, so each is encoded every time.
    slow = np.percentile([_seconds(searcher.search, query) for query in 2 * QUERIES], 95)
    results = [(f"warm query over {hours:,} hours, 95th percentile", f"{1000 * slow:.0f} ms", TARGETS.get(hours, ""))]
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    results.append(("  peak memory, mapped files included", f"{int(peak.split()[1]) / 2**20:.1f} GB", "4 GB"))
    results.append(("  preparing the library, once", f"{sketching:.0f} s", ""))
    if hours <= 100:
        started = time.perf_counter()
        kept, lost = np.transpose([against_exact(searcher, query) for query in QUERIES[::4]])
        exact = (time.perf_counter() - started) / len(kept) - slow
        results.append(("  with a trained model", f"{1000 * _trained_seconds(library):.0f} ms", TARGETS.get(hours, "")))
        results.append(("  against the model on every window", f"{exact / slow:.0f} times as quick", ""))
        results.append((f"  exact top ten kept, {len(kept)} queries", f"{np.mean(kept):.0%}", "95%"))
        results.append(("  their mean score, less that of the ten returned", f"{np.mean(lost):.2f}", ""))
    print(json.dumps(results))


def _trained_seconds(library):
    """The time depends on the networks' size, not on what they learnt, so any labels will do."""
    features = Library(library).features(Library(library).recipes()[0])
    videos = list(features.entries)
    given = [Label(n, QUERIES[n % 20], videos[n], (Span(9.0 * n, 9.0 * n + 8),), ROWS_PER_VIDEO) for n in range(80)]
    searcher = Searcher(library, fit(given, features, resolve("default", {"epochs": 1})).model)
    searcher.warm()
    return np.percentile([_seconds(searcher.search, query) for query in 2 * QUERIES], 95)


def against_exact(searcher, query):
    """How many of the exact ten best moments a shortlisted search returns too, and how much score it loses."""
    exact, quick = (searcher.search(query, min_score=0, exact=exact).moments for exact in (True, False))
    kept = [
        any(m.video == q.video and iou(*np.array([[m.start, m.end], [q.start, q.end]])) > 0.9 for q in quick)
        for m in exact
    ]
    return np.mean(kept), np.mean([m.score for m in exact]) - np.mean([q.score for q in quick])


def _seconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def _command_seconds(library, *paths):
    return run("find", "a red car", *paths, "--library", library, "--min-score", 0).seconds


if __name__ == "__main__":
    for work, figure, target in measure(Path(sys.argv[1]), [int(hours) for hours in sys.argv[2:]] or tuple(TARGETS)):
        print(f"{work}: {figure}" + (f" (target {target})" if target else ""))
