"""`--device`. No test here needs a GPU: PyTorch is told that it has one, and would fail on any use of it."""

import pytest
import torch
from generated_videos import write_video
from planted_events import plant
from tiny_encoders import tiny_siglip

import whenabouts
from whenabouts.core import devices
from whenabouts.core.device_choice import device_failure, using
from whenabouts.core.errors import WhenaboutsError


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


def test_a_choice_holds_for_its_block(two_cards):
    with using("cuda:1"), using(None):
        with using("cpu"):
            assert devices.device() == torch.device("cpu")
        assert devices.device() == torch.device("cuda", 1)
    assert devices.device() == torch.device("cuda", 0)
    with pytest.raises(WhenaboutsError, match="finds only cpu, cuda:0, cuda:1"), using("cuda:2"):
        pass


@pytest.mark.parametrize(
    "arguments",
    [
        "find dog",
        "index a.mp4",
        "train a.csv --out m",
        "audit a.csv --out a",
        "predict a.csv --out p.jsonl",
        "study ctr a.csv b.csv --out s",
        "serve --port 0",
        "demo",
    ],
)
def test_a_wrong_device_is_refused_before_any_work(command, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path)
    refused = command(*arguments.split(), "--device", "gpu")
    assert (refused.status, refused.err.count("\n"), "is 'gpu'; use auto, cpu, cuda" in refused.err) == (2, 1, True)


def test_with_cpu_asked_for_no_network_touches_the_card(command, tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "resolved", lambda name: torch.device("cpu" if name == "cpu" else "meta"))
    video, planted = write_video(tmp_path / "a.mp4"), plant(tmp_path / "data", videos=8)
    (tmp_path / "encoder").mkdir()
    for arguments in (
        ["index", video, "--encoder", tiny_siglip(tmp_path / "encoder")],
        ["find", "a red square", "--min-score", 0, "--timeline", tmp_path / "t.png"],
        ["train", planted.file(), *planted.options, "--set", "epochs=1", "--out", tmp_path / "m"],
        ["predict", planted.file(), "--features", planted.features, "--model", tmp_path / "m", "--out", tmp_path / "p"],
    ):
        outcome = command(*arguments, "--device", "cpu")
        assert outcome.status == 0, outcome.err
    assert whenabouts.Searcher(device="cpu").search("a dog", min_score=0).moments


def test_a_cards_error_is_told_from_others():
    assert "GPU failed (CUDA error: no kernel" in device_failure(RuntimeError("CUDA error: no kernel image\nmore"))
    assert "ran out of memory" in device_failure(RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"))
    assert "ran out of memory" in device_failure(torch.OutOfMemoryError("CUDA out of memory."))
    assert device_failure(RuntimeError("mat1 and mat2 shapes cannot be multiplied")) is None
