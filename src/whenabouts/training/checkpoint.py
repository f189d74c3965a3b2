"""The state of an unfinished run, from which the same command resumes."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import PARTIAL_PREFIX, replacing
from whenabouts.training import processes

CHECKPOINT = "unfinished-run.pt"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str
    """Of everything that decides the run's course; a checkpoint of any other run is not resumed."""

    def save(self, state: dict[str, Any]) -> None:
        if processes.rank() == 0:
            content = BytesIO()  # writing through Python reports a full disk as such
            torch.save(state | {"fingerprint": self.fingerprint}, content)
            with replacing(self.path) as scratch:
                scratch.write_bytes(content.getbuffer())

    def load(self) -> dict[str, Any] | None:
        """The first process reads it for all, since machines need not share a disk."""
        return processes.gather([self._read()] if processes.rank() == 0 else [])[0]

    def _read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state = torch.load(self.path, "cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
            log.warning("%s is damaged; starting afresh", self.path)
            return None
        if state["fingerprint"] != self.fingerprint:
            log.info(
                "The unfinished run in %s had other labels, features or settings; starting afresh", self.path.parent
            )
            return None
        return state


@contextmanager
def locked_folder(folder: Path | None) -> Iterator[Path | None]:
    """Keep other commands out of `folder`, and yield where the checkpoint goes. Success clears it away."""
    processes.join()
    if folder is None or processes.rank():
        yield folder and folder / CHECKPOINT
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise WhenaboutsError(
            f"another command is writing to {folder}; wait for it, or choose another {setting('out')}"
        ) from error
    with lock:
        yield folder / CHECKPOINT
        for leftover in [folder / CHECKPOINT, *folder.glob(f"{PARTIAL_PREFIX}*")]:
            leftover.unlink(missing_ok=True)
