"""Giving one video file its entry in the library, by the cheapest way that is right."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from whenabouts import encoders
from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.library.catalogue import Entry, Library, new_id
from whenabouts.library.digests import MARK_LENGTH, digest, video_digest
from whenabouts.library.locks import editing, job_files
from whenabouts.library.recipe import Recipe
from whenabouts.video.files import UnreadableVideo, file_stamp


@dataclass(frozen=True)
class VideoIndexer:
    library: Library
    encoder: str
    seconds_per_row: float

    def job(self, path: Path) -> str:
        return digest(path, self.encoder, self.seconds_per_row)

    def listed(self, path: Path) -> Entry | None:
        """The file's entry under this recipe, however outdated."""
        wanted = self.encoder, self.seconds_per_row
        entries = self.library.entries_from(path)
        return next(
            (entry for entry in entries if (entry.recipe.encoder, entry.recipe.seconds_per_row) == wanted), None
        )

    def current(self, path: Path) -> Entry | None:
        entry = self.listed(path)
        is_current = entry and entry.state() == "current" and entry.content.endswith(self._weights_mark)
        return entry if entry and is_current and self.library.is_intact(entry) else None

    @cached_property
    def _weights_mark(self) -> str:
        """Ends each digest of content. A model folder that is trained further keeps its name, but not its rows."""
        files = sorted(Path(self.encoder).glob("*.safetensors"))
        return digest(*((file.stat().st_size, file.stat().st_mtime_ns) for file in files))[:MARK_LENGTH]

    def add(self, path: Path, on_rows: Callable[[int], None]) -> tuple[Entry, bool]:
        """Return the file's entry, and whether it had to be encoded. The caller holds the claim on its job."""
        try:
            stamp, content = self._identify(path)
            if entry := self._recognise(path, stamp, content):
                return entry, False
            return self._encode(path, stamp, content, on_rows), True
        except UnreadableVideo:
            if outdated := self.listed(path):
                self.library.update(remove=[outdated])
            self._clear_work(path)
            raise
        except OSError as error:
            cure = "what is finished is kept, so run this again once it is put right"
            raise WhenaboutsError(
                f"cannot write to the library {self.library.path}: {error.strerror}; {cure}"
            ) from error

    def _identify(self, path: Path) -> tuple[str, str]:
        from whenabouts.video.opening import caveats, open_video

        try:
            stamp = file_stamp(path)
            # Opening it as a video first refuses a bad file before all of it is read, or the encoder is downloaded.
            with open_video(path) as (container, stream):
                for caveat in caveats(container, stream):
                    log.warning("%s %s", path, caveat)
                return stamp, video_digest(path, self.encoder, self.seconds_per_row) + self._weights_mark
        except OSError as error:
            raise UnreadableVideo(path, str(error.strerror)) from error

    def _recognise(self, path: Path, stamp: str, content: str) -> Entry | None:
        """List a file whose bytes were encoded before: it was touched, moved or copied."""
        with editing(self.library):
            twins = list(filter(self.library.is_intact, self.library.entries_with(content)))
            if not twins:
                return None
            itself = [twin for twin in twins if twin.origin == path] or [t for t in twins if t.state() == "missing"]
            entry = replace(twins[0], id=itself[0].id if itself else new_id(), origin=path, stamp=stamp)
            self.library.update([entry])
            return entry

    def _encode(self, path: Path, stamp: str, content: str, on_rows: Callable[[int], None]) -> Entry:
        from whenabouts.library.frame_rows import write_rows

        work = self.library.work_folder / f"{self.job(path)}-{content}"
        self._clear_work(path, keep=work)
        with editing(self.library):
            # Rows that were finished but never listed, or whose entry has gone, need not be made again.
            if (unlisted := self.library.vectors_file(content)).exists() and not self.library.entries_with(content):
                unlisted.replace(work)
        if work.exists() and work.stat().st_size:
            log.info("%s: carrying on from where it was interrupted", path)
        encoder = encoders.frame_encoder(self.encoder)
        encoded = write_rows(path, work, encoder, self.seconds_per_row, on_rows)
        recipe = Recipe(encoder.width, self.encoder, self.seconds_per_row)
        entry = Entry(new_id(), path, "", stamp, content, recipe, *encoded)
        if not _has_stamp(path, stamp):
            # It changed or went away while being read, so these rows must not pass for those of any later file.
            entry = replace(entry, stamp="", content=digest(entry.id))
        with editing(self.library):
            if not self.library.is_intact(entry):
                self.library.vectors_folder.mkdir(exist_ok=True)
                work.replace(self.library.vectors_file(entry.content))
            self.library.update([entry], remove=filter(None, [self.listed(path)]))
        self._clear_work(path)
        return entry

    def _clear_work(self, path: Path, keep: Path | None = None) -> None:
        for file in job_files(self.library, self.job(path)):
            if file != keep:
                file.unlink()


def _has_stamp(path: Path, stamp: str) -> bool:
    with suppress(OSError):
        return file_stamp(path) == stamp
    return False
