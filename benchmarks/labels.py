"""Loading a million labels, and scoring 17,000 queries, each in a new process as a user would."""

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import run, run_python

QUERIES = 17_000


def measure(data: Path) -> list[tuple[str, str, str]]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        return [*_loading(folder, "jsonl"), *_loading(folder, "csv"), _scoring(folder, data)]


def _loading(folder: Path, suffix: str) -> list[tuple[str, str, str]]:
    path = folder / f"labels.{suffix}"
    costs = []
    for count in 100_000, 1_000_000:
        _write_labels(path, count)
        costs.append(run_python("-c", "import sys, whenabouts.labels; whenabouts.labels.read(sys.argv[1])", path))
    tenth, whole = costs
    return [
        (f"load a million labels, {suffix}", f"{whole.seconds:.1f} s, {whole.gigabytes:.2f} GB", "20 s, 1.5 GB"),
        (
            f"that time over the time for a tenth as many, {suffix}",
            f"{whole.seconds / tenth.seconds:.1f}×",
            "about 10×",
        ),
    ]


def _write_labels(path: Path, count: int) -> None:
    draw = random.Random(0)
    with path.open("w") as stream:
        if path.suffix == ".csv":
            stream.write("qid,video,query,start,end,duration\n")
        for qid in range(count):
            video, query = f"video-{qid // 4}", f"a person in room {qid} opens the door and walks out"
            start, end = round(draw.uniform(0, 70), 2), round(draw.uniform(75, 150), 2)
            record = {"qid": qid, "query": query, "vid": video, "duration": 150, "relevant_windows": [[start, end]]}
            line = f"{qid},{video},{query},{start},{end},150" if path.suffix == ".csv" else json.dumps(record)
            stream.write(line + "\n")


def _scoring(folder: Path, data: Path) -> tuple[str, str, str]:
    """QVHighlights' validation labels and sample predictions, with their relevance curves, repeated under new ids."""
    paths = []
    for name in "highlight_val_release.jsonl", "sample_val_preds.jsonl":
        records = list(map(json.loads, (data / "official" / "qvhighlights" / name).read_text().splitlines()))
        paths.append(folder / name)
        with paths[-1].open("w") as stream:
            for number in range(QUERIES):
                copy, record = number // len(records), records[number % len(records)]
                renamed = {"qid": f"{record['qid']}-{copy}", "vid": f"{record['vid']}-{copy}"}
                stream.write(json.dumps(record | renamed) + "\n")
    cost = run("evaluate", *paths)
    return f"`evaluate` on {QUERIES:,} queries with highlights, from a cold start", f"{cost.seconds:.2f} s", "2 s"
