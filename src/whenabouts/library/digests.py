"""The names that the library gives to jobs and to files of rows."""

import hashlib
import os
from pathlib import Path

MARK_LENGTH = 8
"""A video's digest of content ends in this many characters that stand for the encoder's weights."""


def digest(*parts: object) -> str:
    return hashlib.sha256(os.fsencode("\0".join(map(str, parts)))).hexdigest()[:32]


def video_digest(path: Path, encoder: str | None, seconds_per_row: float | None) -> str:
    """A video's digest of content up to that mark. It reads the whole file."""
    with path.open("rb") as file:
        return digest(hashlib.file_digest(file, "sha256").hexdigest(), encoder, seconds_per_row)[:-MARK_LENGTH]
