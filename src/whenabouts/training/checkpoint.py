"""The state of an unfinished run, from which the same command resumes."""

import pickle
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import torch

from whenabouts.console import log
from whenabouts.storage import replacing
from whenabouts.training import processes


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
            log.info("The unfinished run in %s had other labels, features or settings; starting afresh", self.path.parent)
            return None
        return state
