"""Word vectors from a user's GloVe text file, of which only as much is read as the sentences need."""

import codecs
import hashlib
import os
import re
import threading
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.encoders.interface import EncodedSentence, tidy

_WORDS = re.compile(r"\w+?(?=n't\b)|n't\b|'s\b|\w+")  # split as GloVe's corpus was: "does n't", "man 's"
_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_WORD2VEC_HEADER = re.compile(rb"\d+ \d+")
_NOT_IN_A_ROW = re.compile(rb"[\0\r]")
_LONGEST_ROW = 1 << 20  # bytes
_FINGERPRINTED_BYTES = 1 << 16
WHERE = "WHENABOUTS_GLOVE"


def fingerprint(path: Path) -> str | None:
    """Tells one set of word vectors from another without reading gigabytes. None for what is no file."""
    if not (path.is_absolute() and path.is_file()):
        return None
    with path.open("rb") as file:
        return hashlib.sha256(b"%d " % path.stat().st_size + file.read(_FINGERPRINTED_BYTES)).hexdigest()


def found_again(name: str, expected: str | None, model: Path) -> str:
    """Where a model's text encoder lies on this machine, if it is a GloVe file with the `expected` fingerprint.

    Models of the first release have no fingerprint, and theirs is known by its suffix.
    """
    old = PureWindowsPath(name)  # it reads either system's paths
    if expected is None and not (old.root and old.suffix.lower() in (".txt", ".vec")):
        return name
    told = [Path(os.environ[WHERE]).expanduser()] if os.environ.get(WHERE) else []
    folders = *told, model, model.resolve().parent, Path()
    files = [path.resolve() for path in (Path(name), *told, *(it / old.name for it in folders)) if path.is_file()]
    if right := next((path for path in files if expected in (None, fingerprint(path))), None):
        return str(right)
    cause = f"and {files[0]} holds other ones" if files else "which is not there"
    raise WhenaboutsError(
        f"the model in {model} reads the word vectors {name}, {cause}; "
        f"put that file in the model's folder or beside it, or give its path in {WHERE}"
    )


class Glove:
    """Words are lower-cased, and an unknown word is a row of zeros, as in 2D-TAN."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._places: dict[bytes, int] = {}  # word -> where its row starts, for the part of the file seen so far
        self._seen_bytes = self._seen_rows = 0
        with self._open() as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            while True:
                self._seen_bytes, line = file.tell(), file.readline(_LONGEST_ROW)
                if not (line.isspace() or _WORD2VEC_HEADER.fullmatch(line.strip())):
                    break
                self._seen_rows += 1
        fields = line.split()
        self.width = len(list(takewhile(_NUMBER.fullmatch, reversed(fields[1:]))))
        if self.width < 2 or _NOT_IN_A_ROW.search(line.rstrip()) or line.rstrip().count(b" ") < self.width:
            raise WhenaboutsError(
                f"{path} is not a GloVe file: each line (ended by LF or CRLF) should be a word and its numbers, "
                "parted by spaces, in UTF-8 (unpack a .zip first; for a pretrained model give its folder)"
            )

    @property
    def pooling(self) -> str:
        return "mean"

    def pooled_by(self, pooling: str) -> "Glove":
        return self

    def encode(self, sentences: Sequence[str]) -> list[EncodedSentence]:
        split = {s: tuple(_WORDS.findall(tidy(s).lower().replace("’", "'"))) or ("",) for s in dict.fromkeys(sentences)}
        vectors = self._vectors({word for words in split.values() for word in words})
        encoded = {}
        for sentence, words in split.items():
            tokens = np.stack([vectors[word] for word in words])
            total = tokens.sum(0)
            encoded[sentence] = EncodedSentence(tokens.astype(np.float16), total / (np.linalg.norm(total) or 1))
        if blank := [sentence for sentence in encoded if not encoded[sentence].sentence.any()]:
            log.warning("%s has no word of %d sentence(s), such as %r", self._path, len(blank), blank[0][:40])
        return [encoded[sentence] for sentence in sentences]

    def _open(self) -> BinaryIO:
        try:
            return self._path.open("rb")
        except OSError as error:
            raise WhenaboutsError(f"cannot read {self._path}: {error.strerror}") from error

    def _vectors(self, words: set[str]) -> dict[str, NDArray[np.float32]]:
        with self._lock, self._open() as file:
            self._scan(file, {word.encode() for word in words if word and word.encode() not in self._places})
            return {word: self._vector(file, word) for word in words}

    def _scan(self, file: BinaryIO, wanted: set[bytes]) -> None:
        """Go on noting where rows start until `wanted` are found. Common words come first in these files."""
        file.seek(self._seen_bytes)
        while wanted and (line := file.readline(_LONGEST_ROW)):
            row = line.rstrip()
            spaces = row.count(b" ")
            if row and spaces < self.width:
                raise WhenaboutsError(
                    f"{self._path}, row {self._seen_rows + 1}: expected a word and {self.width} numbers; "
                    "the file may be cut off, so download it again"
                )
            # A row with more fields is a word with spaces in it, such as ". . ." or "at name@domain.com" in 840B.
            if spaces == self.width:
                word = row[: row.index(b" ")]
                self._places.setdefault(word, self._seen_bytes)
                wanted.discard(word)
            self._seen_bytes += len(line)
            self._seen_rows += 1

    def _vector(self, file: BinaryIO, word: str) -> NDArray[np.float32]:
        place = self._places.get(word.encode())
        if place is None:
            return np.zeros(self.width, np.float32)
        file.seek(place)
        numbers = file.readline().split()[1:]
        if len(numbers) != self.width or not all(map(_NUMBER.fullmatch, numbers)):
            raise WhenaboutsError(f"{self._path}: the row of {word!r} is not {self.width} numbers; download it again")
        return np.array(numbers, np.float32)
