"""The models that a project has trained, and which of them answers."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from pydantic import AliasChoices, BaseModel, Field

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.storage import StrPath, check_format_version, write_text
from whenabouts.projects.database import NotFound

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

FORMAT_VERSION = 1
UNTRAINED, GIVEN = "untrained", "given"
_SCORES, _CHOICE = "scores.json", "in-use.json"


class ClassResult(BaseModel):
    """How one query is detected in footage that was held out of training. Scores are in percent."""

    events: int
    listed: int
    precision: float | None
    recall: float | None
    f1: float | None = Field(validation_alias=AliasChoices("f1", "F1"))


class ModelRecord(BaseModel):
    name: str
    made: str
    labels: int
    verdict: str
    queries: list[str]
    classes: dict[str, ClassResult]
    untrained_classes: dict[str, ClassResult]


@dataclass(frozen=True)
class _Choice:
    name: str
    stamp: str


class Models:
    """`given` is a model from outside the project. It answers until another is chosen or trained."""

    def __init__(self, folder: Path, given: Model | StrPath | None = None) -> None:
        self.folder, self.given = folder, given
        self._at_start = self._choice()

    def all(self) -> list[ModelRecord]:
        """Oldest first."""
        records = (_read(file) for file in self.folder.glob(f"*/{_SCORES}"))
        return sorted(map(ModelRecord.model_validate, records), key=lambda record: (len(record.name), record.name))

    def new_name(self) -> str:
        taken = [int(folder.name) for folder in self.folder.glob("*") if folder.name.isdecimal()]
        return str(max(taken, default=0) + 1)

    def add(self, record: ModelRecord) -> None:
        """List the model that lies in the folder of this name, and let it answer."""
        _write(self.folder / record.name / _SCORES, record.model_dump())
        self.use(record.name)

    def use(self, name: str) -> None:
        """`name` is a trained model's, `untrained` or `given`."""
        if name not in [UNTRAINED, *([GIVEN] if self.given else []), *(record.name for record in self.all())]:
            raise NotFound(f"the project has no model {name!r}")
        _write(self.folder / _CHOICE, {"name": name, "stamp": uuid4().hex})

    def in_use(self) -> str:
        choice = self._choice()
        if self.given is not None and (choice == self._at_start or choice.name == GIVEN):
            return GIVEN
        return choice.name if (self.folder / choice.name / _SCORES).exists() else UNTRAINED

    def named(self, name: str) -> Model | StrPath | None:
        """What the verbs take as `model`."""
        return None if name == UNTRAINED else self.given if name == GIVEN else self.folder / name

    def _choice(self) -> _Choice:
        with suppress(FileNotFoundError):
            stored = _read(self.folder / _CHOICE)
            return _Choice(stored["name"], stored["stamp"])
        return _Choice(UNTRAINED, "")


def _write(file: Path, fields: dict[str, Any]) -> None:
    write_text(file, json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2) + "\n")


def _read(file: Path) -> dict[str, Any]:
    try:
        stored = dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise WhenaboutsError(f"{file} is damaged; restore it, or move it aside") from error
    check_format_version(stored.get("format_version"), FORMAT_VERSION, str(file))
    return stored
