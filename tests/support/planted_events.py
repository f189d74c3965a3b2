"""Generated features in which each video holds a few known events, with sentences that name them."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import h5py
import numpy as np

from whenabouts import encoders, labels
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label

THINGS = "door", "ball", "bread", "box", "wall", "book", "cat", "train"
WIDTH = 24
# The presence score compares each query with everyday sentences, whose words need vectors too.
EVERYDAY = files("whenabouts.encoders").joinpath("bank.txt").read_text().split()
VOCABULARY = list(dict.fromkeys([*THINGS, *EVERYDAY]))


@dataclass
class Planted:
    labels: list[Label]
    features: Path
    words: Path

    def file(self, given=None, name="labels.jsonl"):
        labels.write(self.labels if given is None else given, self.features.with_name(name))
        return self.features.with_name(name)

    @property
    def settings(self):
        return {"text_encoder": str(self.words), "compact.width": 16, "compact.dropout": 0.1, "learning_rate": 0.01}

    @property
    def options(self):
        return ["--features", self.features, *(f"--set={key}={value}" for key, value in self.settings.items())]


def plant(folder, videos=40, seconds=32, events=3, shared_space=False, signal=1.0, twice=False):
    """With `twice`, each video's first event happens again, unlabelled. Rows are foreign unless `shared_space`."""
    folder.mkdir(exist_ok=True)
    random, words = np.random.default_rng(0), folder / "words.txt"
    words.write_text("".join(f"{word} {' '.join(map(str, random.normal(size=WIDTH)))}\n" for word in VOCABULARY))
    looks = random.normal(size=(len(THINGS), WIDTH)) / np.sqrt(WIDTH)
    if shared_space:
        looks = np.stack([each.sentence for each in encoders.text_encoder(words).encode(THINGS)])
    found, slot = [], seconds // (events + twice)
    with h5py.File(folder / "features.h5", "w") as file:
        file.attrs.update({"seconds_per_row": 1.0} | ({"encoder": str(words)} if shared_space else {}))
        for number in range(videos):
            rows = random.normal(size=(seconds, WIDTH)) / np.sqrt(WIDTH) / 3
            things = list(np.resize(random.permutation(len(THINGS)), events))
            for event, place in enumerate(random.permutation(events + twice)):
                thing, length = things[event % events], random.integers(4, 8)
                start = place * slot + random.integers(slot - length + 1)
                rows[start : start + length] += signal * looks[thing]
                if event < events:
                    span = Span(float(start), float(start + length))
                    found.append(Label(len(found), THINGS[thing], f"v{number}", (span,), float(seconds)))
            file[f"v{number}"] = rows.astype(np.float32)
    return Planted(found, folder / "features.h5", words)
