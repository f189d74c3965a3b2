"""`--help`, `train` and `audit` from start to finish."""

import tempfile
from pathlib import Path

from benchmarks.commands import run
from benchmarks.sets import benchmark_sets

WORK = [
    ("train --preset plain", "30 s, 2 GB"),
    ("train", "90 s"),
    ("audit", "180 s"),
]


def measure(data: Path) -> list[tuple[str, str, str]]:
    results = [("`--help`", f"{min(run('--help')[0] for _ in range(3)):.2f} s", "0.3 s")]
    for chosen in benchmark_sets(data):
        for command, target in WORK:
            with tempfile.TemporaryDirectory() as out:
                seconds, memory, _ = run(*command.split(), chosen.train, "--features", chosen.features, "--out", out)
            results.append((f"`{command}`, {chosen.name}", f"{seconds:.0f} s, {memory:.1f} GB", target))
    return results
