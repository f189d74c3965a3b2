"""Each command's processor time while another program uses a core, against its time on a quiet machine.

python -m benchmarks.busy DATA [--one-thread]

Where the machine cannot be made quiet, `--one-thread` takes the time on one thread for the quiet one: a single thread
waits for no other, so its processor time hardly depends on what else runs.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.commands import run, run_python

TRAINING_LABELS = 400


def measure(data: Path, one_thread: bool = False) -> list[tuple[str, str, str]]:
    usual = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    quiet = _processor_seconds(data, usual | {"OMP_NUM_THREADS": "1"} if one_thread else usual)
    with _another_program():
        busy = _processor_seconds(data, usual)
    return [
        (f"{name} beside a busy core", f"{busy[name]:.1f} s of processor, {busy[name] / seconds:.1f} × quiet", "2 ×")
        for name, seconds in quiet.items()
    ]


@contextmanager
def _another_program():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def _processor_seconds(data, environment):
    charades, video = data / "charades-clip", min((data / "footage" / "cctv").glob("*.mp4"))
    with tempfile.TemporaryDirectory() as name:
        scratch, features = Path(name), ["--features", charades / "features.h5"]
        lines = (charades / "train.jsonl").read_text().splitlines(keepends=True)
        (labels := scratch / "labels.jsonl").write_text("".join(lines[:TRAINING_LABELS]))
        test, model, found = charades / "test.jsonl", scratch / "model", scratch / "found.jsonl"
        commands = [
            ["index", video, "--library", scratch / "library"],
            ["find", "a car drives past", "--min-score", 0, "--library", scratch / "library"],
            ["train", labels, *features, "--set", "epochs=3", "--out", model],
            ["audit", labels, *features, "--set", "epochs=3", "--out", scratch / "audit"],
            ["predict", test, *features, "--model", model, "--out", found],
            ["evaluate", test, found],
        ]
        costs = {f"`{command[0]}`": run(*command, environment=environment) for command in commands}
        program = (
            "import sys, torch, whenabouts; whenabouts.predict(sys.argv[1], features=sys.argv[2], model=sys.argv[3])"
        )
        costs["`predict` in a program that imported PyTorch first"] = run_python(
            "-c", program, test, features[1], model, environment=environment
        )
    return {name: cost.processor_seconds for name, cost in costs.items()}


if __name__ == "__main__":
    for work, figure, target in measure(Path(sys.argv[1]), "--one-thread" in sys.argv):
        print(f"{work}: {figure} (target {target})")
