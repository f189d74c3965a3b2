"""What a sentence asks for beyond its nouns, in a still scene where a dog and then a cat come and go."""

import numpy as np
import pytest

import whenabouts
from whenabouts.text import spacy_model

DOG, CAT = [(20, 50), (100, 320)], [(55, 70)]


@pytest.fixture(autouse=True)
def yard(world, tmp_path):
    rows = world.rows(1, seed=3) + 0.1 * world.rows(400)
    for word, visits in ("dog", DOG), ("cat", CAT):
        for start, end in visits:
            rows[start:end] += 0.6 * world.vectors[word]
    world.index(tmp_path / "f.h5", {"yard": rows})


def spans(sentence):
    return pytest.approx(np.array(sorted((each.start, each.end) for each in whenabouts.find(sentence))), abs=1.5)


def test_a_long_stay_is_one_moment():
    assert np.array(DOG) == spans("dog")


def test_absence():
    assert np.array([(0, 20), (50, 100), (320, 400)]) == spans("no dog")


def test_arrival_and_departure():
    assert np.array([(20, 22), (100, 102)]) == spans("dog arrives")
    assert np.array([(48, 50), (318, 320)]) == spans("dog leaves")


def test_order():
    assert np.array([(20, 70)]) == spans("dog, then cat")
    assert not [each for each in whenabouts.find("cat, then dog") if each.start < 50]


def test_without_the_parser_a_sentence_is_read_whole(monkeypatch, caplog):
    def offline():
        raise whenabouts.WhenaboutsError("no network")

    monkeypatch.setattr(spacy_model, "fetch_parser", offline)
    spacy_model.has_parser.cache_clear()
    try:
        assert np.array(CAT) == spans("cat")
    finally:
        spacy_model.has_parser.cache_clear()
    assert "read whole" in caplog.text
