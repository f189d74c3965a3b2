"""Every timing, as a Markdown table: python -m benchmarks DATA [TOPIC...]"""

import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

TOPICS = (
    "encoders",
    "indexing",
    "cameras",
    "search",
    "speech",
    "web",
    "labels",
    "parsing",
    "training",
    "hierarchy",
    "tan",
    "scale",
    "busy",
)


def main(data: Path, topics: list[str]) -> None:
    print("| work | measured | target |\n| --- | --- | --- |")
    for topic in topics or TOPICS:
        # A process each, so that one topic's caches and memory never count towards another's.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            for row in process.submit(import_module(f"benchmarks.{topic}").measure, data).result():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
