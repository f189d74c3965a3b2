"""One full-size training step of the published presets, on one made-up sample with the official features' widths.

python benchmarks/published.py      (a few minutes)
"""

import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.library.recipe import Recipe
from whenabouts.settings.presets import resolve
from whenabouts.settings.published import PUBLISHED
from whenabouts.training.fitting import fit

SENTENCE = "the man in a red shirt mops the floor slowly"
ROW_WIDTHS = {"charades": 4096, "activitynet": 500, "tacos": 4096}
DURATIONS = {"charades": 30, "activitynet": 120, "tacos": 290}


class OneVideo:
    def __init__(self, data: str) -> None:
        self.recipe = Recipe(ROW_WIDTHS[data])
        self.values = np.random.default_rng(0).normal(size=(2 * DURATIONS[data], ROW_WIDTHS[data]))

    def row_count(self, video: str) -> int:
        return len(self.values)

    def rows(self, video: str, first: int = 0, last: int | None = None) -> np.ndarray:
        return self.values[first:last]


def steps() -> Iterator[str]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        glove = Path(folder) / "glove.txt"
        glove.write_text(
            "".join(f"{word} {' '.join(map(str, random.normal(size=300)))}\n" for word in SENTENCE.split())
        )
        for data in DURATIONS:
            label = Label(0, SENTENCE, "video", (Span(DURATIONS[data] / 3, DURATIONS[data] / 2),), DURATIONS[data])
            for preset in (name for name in PUBLISHED if name.endswith(data)):
                started = time.process_time()
                fitted = fit([label], OneVideo(data), resolve(preset, {"epochs": 1, "text_encoder": str(glove)}))
                if not math.isfinite(fitted.history[-1].loss):
                    raise ArithmeticError(f"{preset} gave a loss of {fitted.history[-1].loss}")
                weights = sum(weight.numel() for weight in fitted.model.networks[0].parameters()) / 1e6
                figure = f"{time.process_time() - started:.1f} s of one core, {weights:.1f} million weights"
                del fitted
                yield f"build `{preset}` and train it on one sample: {figure}"


if __name__ == "__main__":
    for line in steps():
        print(line, flush=True)
