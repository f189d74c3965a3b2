"""Where the two benchmark sets lie in the data folder."""

import os
from dataclasses import dataclass
from pathlib import Path

QVH_FEATURES = "WHENABOUTS_QVH_FEATURES"


@dataclass(frozen=True)
class BenchmarkSet:
    name: str
    train: Path
    test: Path
    features: Path


def benchmark_sets(data: Path) -> list[BenchmarkSet]:
    """qvh-captions is left out unless the environment says where its features were built."""
    features = {"charades-clip": data / "charades-clip/features.h5", "qvh-captions": os.environ.get(QVH_FEATURES)}
    return [
        BenchmarkSet(name, data / name / "train.jsonl", data / name / "test.jsonl", Path(path))
        for name, path in features.items()
        if path
    ]
