"""One epoch of `train` over generated features, at the usual size and at ten times that."""

import json
import tempfile
from pathlib import Path

import h5py
import numpy as np

from benchmarks.commands import run

ROWS, WIDTH, LABELS_A_VIDEO = 64, 2048, 4
WORDS = "a man woman dog opens shuts lifts drops the red blue door box slowly near under table window again twice"


def generate(folder: Path, videos: int) -> None:
    random = np.random.default_rng(0)
    pool = random.normal(size=(20 * ROWS, WIDTH)).astype(np.float32)
    with h5py.File(folder / "features.h5", "w") as features, (folder / "labels.jsonl").open("w") as labels:
        features.attrs["seconds_per_row"] = 1.0
        for video in range(videos):
            features[f"v{video}"] = pool[random.integers(len(pool), size=ROWS)]
            for label in range(LABELS_A_VIDEO):
                start, query = random.uniform(0, ROWS - 8), " ".join(random.choice(WORDS.split(), 12))
                row = {"qid": f"{video}-{label}", "query": query, "vid": f"v{video}", "duration": ROWS}
                print(json.dumps(row | {"relevant_windows": [[start, start + 8]]}), file=labels)


def measure(data: Path) -> list[tuple[str, str, str]]:
    results = []
    for videos, target in ((1_000, ""), (10_000, "4 GB, and at most 10× the time")):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            generate(folder, videos)
            features = folder / "features.h5"
            source = folder / "labels.jsonl", "--features", features
            seconds, memory, _ = run("train", *source, "--out", folder / "model", "--set", "epochs=1")
            size = f"{LABELS_A_VIDEO * videos:,} labels, {videos:,} videos, {features.stat().st_size / 1e9:.1f} GB"
        results.append((f"`train`, one epoch: {size}", f"{seconds:.0f} s, {memory:.1f} GB", target))
    return results
