import re
from importlib.resources import files

import h5py
import numpy as np
import pytest
from tiny_encoders import tiny_siglip

import whenabouts
from whenabouts import encoders
from whenabouts.encoders.bank import SentenceBank

WIDTH = 96


class World:
    """Random word vectors as the encoder, and features in their space with events planted at known times."""

    def __init__(self, folder):
        bank = files("whenabouts.encoders").joinpath("bank.txt").read_text()
        words = sorted(set(re.findall(r"\w+", f"{bank} zebra comet harp walrus budget spending")))
        vectors = np.random.default_rng(1000).normal(size=(len(words), WIDTH))
        self.vectors = dict(zip(words, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))
        self.encoder = folder / "words.txt"
        self.encoder.write_text("".join(f"{w} {' '.join(f'{x:.4f}' for x in v)}\n" for w, v in self.vectors.items()))

    def rows(self, count, events=(), seed=0):
        """`events` are (word, first row, last row) or, for a fainter one, (word, first row, last row, strength)."""
        rows = np.random.default_rng(seed).normal(size=(count, WIDTH)) / WIDTH**0.5
        planted = np.array([self.vectors[word] for word in ("zebra", "comet", "harp", "walrus")]).T
        planted = np.column_stack([planted, SentenceBank.of(str(self.encoder)).sentences.mean(dim=0).numpy()])
        rows -= 0.85 * rows @ planted @ np.linalg.pinv(planted)  # no look-alikes by chance
        for word, first, last, *strength in events:
            rows[first:last] += (strength or [1.0])[0] * self.vectors[word]
        return rows.astype(np.float32)

    def write(self, path, videos, seconds_per_row=1.0, foreign=False):
        with h5py.File(path, "w") as file:
            file.attrs["seconds_per_row"] = seconds_per_row
            if not foreign:
                file.attrs["encoder"] = str(self.encoder)
            file.update(videos)
        return path

    def index(self, path, videos, **options):
        return whenabouts.index(features=self.write(path, videos, **options)).entries


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    return tiny_siglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture(autouse=True)
def tiny_sentence_encoder(world, monkeypatch):
    monkeypatch.setattr(encoders, "DEFAULT_SENTENCE_ENCODER", str(world.encoder))
    monkeypatch.setattr(encoders, "DEFAULT_WORDS_ENCODER", str(world.encoder))
