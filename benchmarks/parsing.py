"""How fast the official sentences decompose, with no cache. Run as a script on the data folder, it takes them all."""

import random
import sys
import time
from pathlib import Path

from whenabouts import labels
from whenabouts.text.decomposition import decompose

FILES = "charades-sta/*.txt", "activitynet/*.json", "tacos/*.json", "qvhighlights/highlight_*.jsonl"


def measure(data: Path, sample: int | None = 5000) -> list[tuple[str, str, str]]:
    paths = [path for pattern in FILES for path in sorted((data / "official").glob(pattern))]
    sentences = [" ".join(label.query.split()) for path in paths for label in labels.read(path)]
    if sample:
        sentences = random.Random(0).sample(sentences, sample)
    next(decompose(sentences[:1]))  # loads the parser
    started = time.process_time()
    count = sum(1 for _ in decompose(sentences))
    rate = count / (time.process_time() - started)
    return [(f"decompose {count:,} official sentences", f"{rate:.0f} a second of one core", "500 a second")]


if __name__ == "__main__":
    print(*measure(Path(sys.argv[1]), sample=None)[0], sep=": ")
