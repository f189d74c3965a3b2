"""A user's label file as it was at one time, so that it can be handed back whatever has become of it since."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Self
from zipfile import ZipFile

from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels import limits
from whenabouts.labels.changes import Changes
from whenabouts.labels.formats.folder import label_files
from whenabouts.labels.handing_back import hand_back
from whenabouts.labels.options import Reading
from whenabouts.labels.tables.footage import TABLE_SUFFIXES

_ABOUT, _LABELS, _DURATIONS = "file.json", "labels", "durations"


@dataclass(frozen=True)
class Copy:
    name: str
    is_folder: bool
    reading: Reading
    contents: Mapping[str, bytes] = field(repr=False)
    """By relative path: the labels, and any table of durations that reading them takes."""

    @classmethod
    def of(cls, path: Path, reading: Reading) -> Self:
        path = path.absolute()
        name = path.resolve().name if path.is_dir() else path.name
        inner = label_files(path) if path.is_dir() else [Path()]
        files = {PurePosixPath(_LABELS, name, *file.parts).as_posix(): path / file for file in inner}
        if reading.durations is not None and Path(reading.durations).suffix.lower() in TABLE_SUFFIXES:
            files[_DURATIONS + Path(reading.durations).suffix] = Path(reading.durations)
        try:
            for file in files.values():
                limits.check_size(file, file.stat().st_size)
            return cls(name, path.is_dir(), reading, {member: file.read_bytes() for member, file in files.items()})
        except OSError as error:
            raise WhenaboutsError(f"cannot read {error.filename}: {error.strerror}") from error

    @property
    def suffix(self) -> str:
        return "" if self.is_folder else Path(self.name).suffix

    def hand_back(self, changes: Changes, out: Path) -> None:
        with TemporaryDirectory(prefix="whenabouts-") as scratch:
            for member, content in self.contents.items():
                (file := Path(scratch, member)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            durations = next(Path(scratch).glob(f"{_DURATIONS}.*"), self.reading.durations)
            hand_back(Path(scratch, _LABELS, self.name), replace(self.reading, durations=durations), changes, out)

    def store(self, archive: ZipFile) -> None:
        reading = {each.name: getattr(self.reading, each.name) for each in fields(Reading)}
        reading |= {name: Path(reading[name]).absolute() for name in ("durations", "videos") if reading.get(name)}
        about = {"name": self.name, "is_folder": self.is_folder, "reading": reading, "members": list(self.contents)}
        archive.writestr(
            _ABOUT, json.dumps(about, default=lambda it: dict(it) if isinstance(it, Mapping) else os.fspath(it))
        )
        for number, content in enumerate(self.contents.values()):  # numbered, as a zip cannot hold every file name
            archive.writestr(f"files/{number}", content)

    @classmethod
    def stored_in(cls, archive: ZipFile) -> Self | None:
        if _ABOUT not in archive.namelist():
            return None
        about = json.loads(archive.read(_ABOUT))
        if any(Path(each).anchor or ".." in Path(each).parts for each in (about["name"], *about["members"])):
            raise ValueError("a path leads out of the copy")
        contents = {member: archive.read(f"files/{number}") for number, member in enumerate(about["members"])}
        return cls(about["name"], about["is_folder"], Reading(**about["reading"]), contents)
