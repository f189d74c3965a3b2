"""The benchmarks are too slow to run here, but a renamed module must not leave one unable to start."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_benchmark_can_be_imported():
    modules = ", ".join(f"benchmarks.{file.stem}" for file in ROOT.glob("benchmarks/*.py"))
    # In a process of its own, since pytest's path holds the tests' helpers and a user's does not.
    done = subprocess.run([sys.executable, "-c", f"import {modules}"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
