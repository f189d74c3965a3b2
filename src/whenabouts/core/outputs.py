"""The one rule for every verb that writes: it replaces a file only if that is its own earlier output, unedited.

A verb knows its output by a list of digests in the cache folder, so nothing is left beside the user's files. Losing
the list loses no work: a file that is not on it is refused rather than replaced.
"""

import filecmp
import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath, before_replacing

_SCHEMA = "CREATE TABLE IF NOT EXISTS written (name, folder, verb, digest, UNIQUE (name, folder, verb, digest))"


class Outputs:
    """The files that one call of a verb may write. Making this refuses them, so it comes before any slow work.

    Args:
        verb: whose output the files are.
        paths: the files. None stands for one that was not asked for.
        overwrite: replace whatever they hold.
        inputs: what the verb reads, which is never replaced. Anything that is no path is passed over.
        looks_own: tells the verb's output by its content, where it is not on the list because an earlier release or
            another machine wrote it.
        is_quick: the verb does no slow work, so the refusal can wait until the new content is there to compare: a
            file that already holds just that loses nothing. Such a verb may also name a folder that it fills.
    """

    def __init__(
        self,
        verb: str,
        paths: Iterable[StrPath | None],
        overwrite: bool,
        *,
        inputs: Iterable[object] = (),
        looks_own: Callable[[Path], bool] | None = None,
        is_quick: bool = False,
    ) -> None:
        self._verb, self._overwrite, self._looks_own = verb, overwrite, looks_own
        self._recognised: dict[Path, bytes] = {}  # digests, as `looks_own` may lean on files that are replaced first
        self._inputs = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
        # A verb that another calls, as `demo` calls `audit`, leaves the files that both name to its caller.
        self._caller = before_replacing.get()
        self._paths = [Path(path) for path in paths if path is not None and not _is_claimed(Path(path))]
        may_be_a_repeat = is_quick and all(path.exists() for path in self._paths)
        for path in self._paths:
            if not (is_quick and path.is_dir()):
                self._refuse_inputs_and_non_files(path)
                if not may_be_a_repeat:
                    self._refuse_other_content(path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Within this block each file is checked again just before it is replaced, and put on the list."""
        outside = before_replacing.set(self)
        try:
            yield
        finally:
            before_replacing.reset(outside)

    def __call__(self, path: Path, new: Path) -> None:
        if self._covers(path):
            self._refuse_inputs_and_non_files(path)
            if not (path.exists() and filecmp.cmp(path, new, shallow=False)):
                self._refuse_other_content(path)
            _ask_list("INSERT OR IGNORE INTO written VALUES (?, ?, ?, ?)", *_place(path), self._verb, _digest(new))
        elif self._caller:
            self._caller(path, new)

    def _covers(self, path: Path) -> bool:
        return any(path.absolute().is_relative_to(own.absolute()) for own in self._paths)

    def _refuse_inputs_and_non_files(self, path: Path) -> None:
        if not path.exists():
            return
        if any(given.exists() and path.samefile(given) for given in self._inputs):
            raise WhenaboutsError(f"{path} is also an input of this command; write to another path")
        if not path.is_file():
            raise WhenaboutsError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'no ordinary file'}")

    def _refuse_other_content(self, path: Path) -> None:
        if self._overwrite or not path.exists() or not path.stat().st_size:
            return
        if path in self._recognised and self._recognised[path] == _digest(path):
            return
        name, folder = _place(path)
        listed = _ask_list("SELECT folder, verb, digest FROM written WHERE name = ?", name)
        digest = _digest(path) if listed else None
        # In any folder, since a project may have been moved. Under another name it is a copy that someone keeps.
        writers = {verb for _, verb, written in listed if written == digest}
        has_changed = not writers and any(each[:2] == (folder, self._verb) for each in listed)
        if self._verb in writers:
            return
        if not has_changed and self._looks_own and self._looks_own(path):
            self._recognised[path] = _digest(path)
            return
        cause = f"has changed since `{self._verb}` wrote it" if has_changed else "already holds something else"
        raise WhenaboutsError(f"{path} {cause}; write to another path, or add {setting('overwrite', True)}")


def _is_claimed(path: Path) -> bool:
    caller = before_replacing.get()
    while isinstance(caller, Outputs):
        if caller._covers(path):
            return True
        caller = caller._caller
    return False


def _place(path: Path) -> tuple[bytes, bytes]:
    """Bytes, since a file's name need not be valid UTF-8."""
    real = path.resolve()
    return os.fsencode(real.name), os.fsencode(real.parent)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _ask_list(statement: str, *values: object) -> list[tuple[bytes, str, bytes]]:
    """A cache folder that cannot be used counts as an empty list, which errs towards refusing."""
    with suppress(OSError, sqlite3.Error):
        folder = platformdirs.user_cache_path("whenabouts")
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / "outputs.sqlite", isolation_level=None)) as database:
            database.execute(_SCHEMA)
            return database.execute(statement, values).fetchall()
    return []
