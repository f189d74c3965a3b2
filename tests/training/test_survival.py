"""Interruptions, many processes, and what is stored."""

import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock
from planted_events import plant

import whenabouts
from whenabouts import Model, WhenaboutsError
from whenabouts.library.recipe import Recipe
from whenabouts.training.checkpoint import CHECKPOINT, Checkpoint


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return plant(tmp_path_factory.mktemp("planted"), videos=30)


def train(planted, out, seed=0, **changes):
    settings = planted.settings | {"epochs": 4} | changes
    return whenabouts.train(planted.labels, features=planted.features, out=out, settings=settings, seed=seed)


def weights(folder):
    return json.loads((folder / "model.json").read_text())["weights_sha256"]


@pytest.fixture
def stopping(monkeypatch):
    """Makes the next run stop just after it has saved its third epoch."""
    save = Checkpoint.save

    def save_and_stop(self, state):
        save(self, state)
        if len(state["history"]) == 4:
            monkeypatch.setattr(Checkpoint, "save", save)
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)


@pytest.mark.parametrize("changes", [{}, {"co_teaching": False}, {"objective": "iou", "teaching.warm_up": 1}])
def test_a_resumed_run_ends_with_the_same_weights(planted, tmp_path, stopping, caplog, changes):
    caplog.set_level("INFO", "whenabouts")
    with pytest.raises(KeyboardInterrupt):
        train(planted, tmp_path / "broken", **changes)
    train(planted, tmp_path / "broken", **changes)
    train(planted, tmp_path / "whole", **changes)
    assert "Resuming after epoch 3" in caplog.text
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    assert not (tmp_path / "broken" / CHECKPOINT).exists()


def test_another_seed_starts_afresh_and_ends_elsewhere(planted, tmp_path, stopping):
    with pytest.raises(KeyboardInterrupt):
        train(planted, tmp_path / "a")
    train(planted, tmp_path / "a", seed=1), train(planted, tmp_path / "b", seed=1), train(planted, tmp_path / "c")
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def launch(planted, out, *more, launcher=(), **options):
    arguments = [*launcher, "-m", "whenabouts", "train", planted.file(), *planted.options, "--out", out, *more]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *map(str, arguments)], **pipes, **options)


def test_ctrl_c_stops_without_a_traceback(planted, tmp_path):
    process = launch(planted, tmp_path, "--set=epochs=50")
    while process.poll() is None and not (tmp_path / CHECKPOINT).exists():
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130


@pytest.mark.parametrize(("verb", "result"), [("train", "model.json"), ("audit", "audit.jsonl")])
def test_kills_at_random_moments_change_nothing(planted, tmp_path, verb, result):
    for kills in (0, 6):
        arguments = [verb, planted.file(), *planted.options, "--set=epochs=4", "--out", tmp_path / str(kills)]
        if verb == "train":
            arguments.append("--overwrite")  # a kill may come just after the model is saved
        script = Path(__file__).with_name("kill_at_random.py")
        subprocess.run([sys.executable, script, str(kills), *arguments], check=True, capture_output=True, timeout=240)
    assert (tmp_path / "6" / result).read_bytes() == (tmp_path / "0" / result).read_bytes()
    assert {each.name for each in (tmp_path / "6").iterdir()} == {each.name for each in (tmp_path / "0").iterdir()}


def test_a_full_disk_leaves_the_old_model(planted, tmp_path):
    train(planted, tmp_path, epochs=1)
    before = weights(tmp_path)
    process = launch(
        planted, tmp_path, "--overwrite", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
    )
    assert "cannot write" in process.communicate(timeout=120)[1] and process.returncode == 2
    assert weights(tmp_path) == before and Model.load(tmp_path).seed == 0


def test_two_commands_never_share_a_folder(planted, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(WhenaboutsError, match="another command"):
        train(planted, tmp_path)


@pytest.mark.parametrize("changes", [{}, {"objective": "iou", "teaching.warm_up": 8}])
def test_two_processes_are_as_accurate_as_one(planted, tmp_path, changes):
    changes = {"epochs": 10, "hierarchy": True, "levels.texts": ["whole", "whole"], "batch_size": 5} | changes
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"
    more = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    process = launch(planted, tmp_path, *more, launcher=(*torchrun, "--local-addr=127.0.0.1"))
    out, errors = process.communicate(timeout=240)
    assert process.returncode == 0, errors
    assert out.count("held-out labels") == 1 and errors.count("Epoch 1:") == 1
    two, one = (
        whenabouts.evaluate(planted.labels, whenabouts.predict(planted.labels, model=model, features=planted.features))
        for model in (tmp_path, train(planted, None, **changes).model)
    )
    assert one.scores["R1@0.5"] > 85 and two.scores["R1@0.5"] == pytest.approx(one.scores["R1@0.5"], abs=8)


def test_a_saved_model_answers_as_it_did(planted, tmp_path):
    model = train(planted, tmp_path, epochs=1).model
    before, after = (
        whenabouts.predict(planted.labels, model=each, features=planted.features) for each in (model, tmp_path)
    )
    assert before == after
    with pytest.raises(WhenaboutsError, match=r"trained on rows 24 wide .* but these are rows 25 wide"):
        model.check(Recipe(25, None, 1.0))
    with pytest.raises(WhenaboutsError, match="one every 2 s"):
        model.check(Recipe(24, None, 2.0))


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("*.safetensors", lambda content: content[:-9], "damaged: weights-"),
        ("model.json", lambda content: content[:-9], "damaged: model.json"),
        ("model.json", lambda content: b"[]", "no format version"),
        ("model.json", lambda content: content.replace(b'"width": 16', b'"width": 17'), "do not fit"),
        ("model.json", lambda content: content.replace(b'version": ', b'version": 9'), "newer than this release"),
    ],
)
def test_a_damaged_or_newer_model_is_named(planted, tmp_path, pattern, damage, message):
    train(planted, tmp_path, epochs=1, co_teaching=False)
    (file,) = tmp_path.glob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(WhenaboutsError, match=message):
        Model.load(tmp_path)
