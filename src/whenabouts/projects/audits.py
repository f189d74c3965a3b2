"""The audits in a project's folder, and which of them is being reviewed."""

import filecmp
import shutil
import threading
from pathlib import Path

from whenabouts.auditing.results import SUMMARY, Audit
from whenabouts.core.storage import replacing
from whenabouts.library.digests import digest
from whenabouts.projects.review import DECISIONS, Review

OWN = "labels"
"""The folder of the audit of the project's own labels. Each run replaces the last, and the decisions follow."""


class Audits:
    """`given` is an audit from outside. It is reviewed until the project's own labels are next audited.

    With `copy` it is brought into the project, its decisions too, and again whenever it has been run again.
    """

    def __init__(self, folder: Path, given: Path | None = None, copy: bool = False) -> None:
        self.folder, self.own = folder, folder / OWN
        self._source, self.given = None, given
        if given and copy and not given.is_relative_to(folder):
            Audit.load(given)  # what is no audit is not copied
            self._source, self.given = given, folder / f"{given.name}-{digest(given)[:6]}"
        self._own_at_start = _finished(self.own)
        self._review: Review | None = None
        self._turn = threading.Lock()

    def review(self) -> Review | None:
        with self._turn:
            if self._source and self.given:
                _bring_in(self._source, self.given)
            if self.given and _finished(self.own) == self._own_at_start:
                folder: Path | None = self.given
            else:
                folder = max(
                    (summary.parent for summary in self.folder.glob(f"*/{SUMMARY}")), key=_finished, default=None
                )
            # While an audit is being run again it has no summary, and the review that is open still stands.
            if folder and (self._review is None or self._review.folder != folder):
                self._review = Review(folder)
            return self._review


def _finished(audit: Path) -> int:
    try:
        return (audit / SUMMARY).stat().st_mtime_ns
    except OSError:
        return 0


def _bring_in(source: Path, copy: Path) -> None:
    summaries = source / SUMMARY, copy / SUMMARY
    if not _finished(source) or (_finished(source) <= _finished(copy) and filecmp.cmp(*summaries)):
        return
    own_decisions = (copy / DECISIONS).exists()
    files = [file for file in source.iterdir() if file.is_file() and not file.name.startswith(".")]
    for file in sorted(files, key=lambda file: file.name == SUMMARY):  # a folder that has its summary is whole
        if not (own_decisions and file.name.startswith(DECISIONS)):
            with replacing(copy / file.name) as scratch:
                shutil.copyfile(file, scratch)
