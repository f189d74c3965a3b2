"""What the hierarchy adds to the training time of the plain network, over the same epochs."""

import time
from pathlib import Path

from whenabouts.data import loading
from whenabouts.settings.presets import resolve
from whenabouts.training.fitting import fit

EPOCHS = 6


def measure(data: Path) -> list[tuple[str, str, str]]:
    folder = data / "charades-clip"
    loaded = loading.load(folder / "train.jsonl", loading.Source(features=(folder / "features.h5",)))

    def seconds(hierarchy: bool, epochs: int) -> float:
        started = time.process_time()
        fit(loaded.labels, loaded.features, resolve("plain", {"hierarchy": hierarchy, "epochs": epochs}))
        return time.process_time() - started

    seconds(True, 1)  # loads the text encoder and fills the cache of parses
    ratio = seconds(True, EPOCHS) / seconds(False, EPOCHS)
    return [("training with the hierarchy, against `plain`, on charades-clip", f"{ratio:.2f}× the time", "at most 2×")]
