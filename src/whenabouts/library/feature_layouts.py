"""The ways in which extracted features are stored: an HDF5 file, or a folder of NumPy files."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import h5py
import numpy as np

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Floats

MAX_WIDTH = 65_536
MAX_ROWS = 10_000_000
_OPEN_DATASETS = 256
_DAMAGE = OSError, EOFError, KeyError, ValueError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error


class Layout:
    """One `(rows, width)` array for each of `keys`, read only when asked for."""

    keys: list[str]
    seconds_per_row: float | None = None
    encoder: str | None = None

    def __init__(self, path: Path) -> None:
        self.path = path

    def shape(self, key: str) -> tuple[int, int]:
        with self._naming_damage(key):
            shape, dtype = self._header(key)
        if dtype.hasobject:
            raise self.refusal(key, "is pickled, which is never loaded; save a plain array of floats")
        if dtype.kind != "f":
            raise self.refusal(key, f"holds {dtype}, not floats")
        if not shape or 0 in shape:
            raise self.refusal(key, "is empty; extract it again")
        if not _is_rows(shape) or shape[0] > MAX_ROWS or max(shape[1:]) > MAX_WIDTH:
            raise self.refusal(key, f"has shape {shape}; it must be (rows, width), up to ({MAX_ROWS}, {MAX_WIDTH})")
        return shape[0], max(shape[1:])

    def rows(self, key: str, first: int, last: int) -> Floats:
        with self._naming_damage(key):
            rows = self._slice(key, first, last)
        rows = rows.reshape(len(rows), max(rows.shape[1:]))
        if rows.dtype not in (np.float16, np.float32):  # PyTorch takes neither long doubles nor foreign byte orders
            with np.errstate(over="ignore"):
                rows = rows.astype(np.float32)
        if not np.isfinite(rows).all():
            raise self.refusal(key, "holds NaN or infinite values; extract it again")
        return rows

    def refusal(self, key: str, cause: str) -> WhenaboutsError:
        return WhenaboutsError(f"{self.path}: the array of {key!r} {cause}")

    @contextmanager
    def _naming_damage(self, key: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise self.refusal(key, f"is cut off, damaged or not a plain array ({error})") from error

    def _header(self, key: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        raise NotImplementedError

    def _slice(self, key: str, first: int, last: int) -> Floats:
        raise NotImplementedError


class Hdf5File(Layout):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            # No chunk cache: each open dataset would keep megabytes of its own.
            self._file = h5py.File(path, "r", rdcc_nbytes=0)
            self.keys = [key for key in self._file if isinstance(key, str)]
            seconds, encoder = self._file.attrs.get("seconds_per_row"), self._file.attrs.get("encoder")
        except _DAMAGE as error:
            if "truncated" in str(error):
                raise WhenaboutsError(f"{path} is cut off; download or copy it again") from error
            raise WhenaboutsError(f"{path} cannot be read as HDF5 ({error})") from error
        if seconds is not None:
            seconds = np.asarray(seconds)
            if seconds.size != 1 or seconds.dtype.kind not in "fiu" or not 0 < seconds.item() < np.inf:
                raise WhenaboutsError(f"{path}: the attribute seconds_per_row is {seconds}; it must be above 0")
            self.seconds_per_row = float(seconds.item())
        if encoder is not None:
            self.encoder = encoder.decode(errors="replace") if isinstance(encoder, bytes) else str(encoder)
        self._dataset = lru_cache(_OPEN_DATASETS)(self._open_dataset)

    def _open_dataset(self, key: str) -> h5py.Dataset:
        node = self._file[key]
        if isinstance(node, h5py.Dataset):
            return node
        members = list(node) if isinstance(node, h5py.Group) else []
        arrays = [name for name in members if _is_rows(getattr(node[name], "shape", None) or ())]
        return node[_the_features(self, key, arrays)]

    def _header(self, key: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        dataset = self._dataset(key)
        return dataset.shape, dataset.dtype

    def _slice(self, key: str, first: int, last: int) -> Floats:
        return self._dataset(key)[first:last]


class NumpyFolder(Layout):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._files: dict[str, Path] = {}
        for file in sorted(path.rglob("*")):
            if file.suffix.lower() in (".npy", ".npz") and not file.name.startswith("._"):
                key = file.relative_to(path).with_suffix("").as_posix()
                if self._files.setdefault(key, file) != file:
                    raise WhenaboutsError(f"{path} holds both {self._files[key].name} and {file.name}; remove one")
        self.keys = list(self._files)
        # A compressed array cannot be read in part, and a long video is asked for window after window.
        self._unpacked = lru_cache(1)(self._unpack)

    def _header(self, key: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        with self._open_array(key) as stream:
            version = np.lib.format.read_magic(stream)
            read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            shape, _, dtype = read(stream)
        return shape, dtype

    def _slice(self, key: str, first: int, last: int) -> Floats:
        file = self._files[key]
        whole = self._unpacked(key) if file.suffix.lower() == ".npz" else np.lib.format.open_memmap(file, "r")
        return np.array(whole[first:last], order="C")

    def _unpack(self, key: str) -> Floats:
        with self._open_array(key) as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)

    @contextmanager
    def _open_array(self, key: str) -> Iterator[Any]:
        file = self._files[key]
        if file.suffix.lower() == ".npy":
            with file.open("rb") as stream:
                yield stream
            return
        with zipfile.ZipFile(file) as archive:
            name = _the_features(self, key, [member.removesuffix(".npy") for member in archive.namelist()])
            with archive.open(f"{name}.npy") as member:
                yield member


def _is_rows(shape: tuple[int, ...]) -> bool:
    """Extractors such as I3D leave axes of length 1 where they pooled: (rows, 1, 1, width) or (rows, width, 1, 1)."""
    return len(shape) >= 2 and sum(length > 1 for length in shape[1:]) <= 1


def _the_features(layout: Layout, key: str, names: list[str]) -> str:
    """Which of a video's several arrays holds its rows."""
    for choices in names, [name for name in names if name.endswith("features")]:
        if len(choices) == 1:
            return choices[0]
    raise layout.refusal(key, f"is not to be told among {names}; keep one (rows, width) array, named `features`")


def open_layout(path: Path) -> Layout:
    if not path.exists():
        raise WhenaboutsError(f"cannot read {path}: No such file or directory")
    if path.suffix.lower() in (".pkl", ".pickle", ".pt", ".pth") and path.is_file():
        raise WhenaboutsError(f"{path} is pickled, which is never loaded; save the features as HDF5 or .npy files")
    if path.suffix.lower() in (".npy", ".npz") and path.is_file():
        raise WhenaboutsError(f"{path} is one NumPy file; give the folder that holds one such file for each video")
    layout = NumpyFolder(path) if path.is_dir() else Hdf5File(path)
    if not layout.keys:
        raise WhenaboutsError(f"{path} holds no features: HDF5, .npy and .npz are read, and never anything pickled")
    return layout
