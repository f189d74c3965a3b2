import json

import h5py
import numpy as np
import pytest
from planted_events import plant

import whenabouts
from whenabouts.library.feature_files import open_features
from whenabouts.library.row_statistics import RowStatistics

WIDTH = 96


def extracted(path, extractor, videos, finish=lambda rows: rows):
    """An extractor is a fixed mixing of what the videos show."""
    mixing = np.random.default_rng(extractor).normal(size=(12, WIDTH))
    with h5py.File(path, "w") as file:
        for video in videos:
            random = np.random.default_rng([1, video])
            shown = random.normal(size=12) + random.normal(size=(40, 12))
            file[f"v{video}"] = finish(shown @ mixing + random.normal(size=(40, WIDTH)))
    features = open_features(path)
    return features, features.videos


@pytest.mark.parametrize("finish", [lambda rows: rows, lambda rows: rows.clip(0)], ids=["linear", "relu"])
@pytest.mark.parametrize("videos", [range(100, 101), range(100, 120)])
def test_new_videos_pass_and_another_extractors_do_not(tmp_path, finish, videos):
    statistics = RowStatistics.of(*extracted(tmp_path / "a.h5", 0, range(30), finish))
    assert statistics.difference(*extracted(tmp_path / "b.h5", 0, videos, finish)) is None
    assert "usual directions" in statistics.difference(*extracted(tmp_path / "c.h5", 1, videos, finish))


def test_rows_of_another_size_or_sign_are_told_apart(tmp_path):
    statistics = RowStatistics.of(*extracted(tmp_path / "a.h5", 0, range(30)))
    assert "in size" in statistics.difference(*extracted(tmp_path / "b.h5", 0, [0], lambda rows: 20 * rows))
    assert "negative" in statistics.difference(*extracted(tmp_path / "c.h5", 0, [0], np.abs))


@pytest.mark.parametrize("count", [1, 5, 30])
def test_rows_without_structure_are_never_refused(tmp_path, count):
    random = np.random.default_rng(0)
    features, videos = extracted(tmp_path / "a.h5", 0, range(40), lambda rows: random.normal(size=rows.shape))
    assert RowStatistics.of(features, videos[:count]).difference(features, videos[30:]) is None


def test_a_saved_model_refuses_another_extractors_features(command, tmp_path):
    planted, model, other = plant(tmp_path / "data"), tmp_path / "model", tmp_path / "other.h5"
    settings = planted.settings | {"epochs": 1, "co_teaching": False}
    whenabouts.train(planted.labels[:90], features=planted.features, settings=settings, out=model)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(24, 24))).Q
    with h5py.File(planted.features) as ours, h5py.File(other, "w") as theirs:
        theirs.attrs.update(ours.attrs)
        theirs.update({video: rows[:] @ turn for video, rows in ours.items()})
    predict = "predict", planted.file(planted.labels[90:]), "--model", model, "--out", tmp_path / "p.jsonl"
    assert command(*predict, "--features", planted.features).status == 0
    assert "another extractor" in command(*predict, "--features", other).err
    whenabouts.index(features=other)
    assert "another extractor" in command("find", "door", "--model", model).err

    description = json.loads((model / "model.json").read_text())
    del description["row_statistics"]  # as the first release wrote it
    (model / "model.json").write_text(json.dumps(description))
    assert command(*predict, "--features", other).status == 0
