"""`whenabouts.Project`: a folder of labels, decisions, models and audits, and all that the page does with it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.storage import StrPath, listed
from whenabouts.labels.options import Reading
from whenabouts.labels.reading import Labels
from whenabouts.library.catalogue import Library
from whenabouts.projects import found, importing
from whenabouts.projects.audits import Audits
from whenabouts.projects.database import NotFound
from whenabouts.projects.footage import Footage
from whenabouts.projects.jobs import Job, JobKind, Jobs
from whenabouts.projects.labelling import Labelling
from whenabouts.projects.models import GIVEN, UNTRAINED, Models
from whenabouts.projects.review import Review
from whenabouts.search.period import period
from whenabouts.search.request import check_request

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

LABELS = "kept.sqlite"


class Project:
    """A user's own work, in a folder that can be moved or backed up. Nothing is made until there is some to store.

    Its `labels` are marked, changed and undone; its `models` are listed and chosen; its `jobs` are followed and
    cancelled. The methods that start a job return at once, and jobs run inside `with project.running():`.

    Args:
        folder: The project's folder; by default the platform's data folder, or one beside `kept`.
        library: The library's folder; by default `WHENABOUTS_LIBRARY`, else one in the platform's cache.
        footage: Folders under which footage may be added, besides the user's home.
        kept: A database of kept labels. With `folder` its labels are copied in; without, it holds the project's.
        audit: An audit's folder, to review. With `folder` it is copied in, with its decisions.
        model: A trained model or its folder, which answers until another is trained or chosen.
        encoder: The CLIP or SigLIP model for new footage; by default that of the model in use, else the library's.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Raises:
        WhenaboutsError: A folder is missing, or something that is stored cannot be read.
    """

    def __init__(
        self,
        folder: StrPath | None = None,
        *,
        library: StrPath | Library | None = None,
        footage: StrPath | Iterable[StrPath] = (),
        kept: StrPath | None = None,
        audit: StrPath | None = None,
        model: Model | StrPath | None = None,
        encoder: StrPath | None = None,
        device: str | None = None,
    ) -> None:
        kept_file = None if kept is None else _absolute(kept)
        self._elsewhere = None if folder else kept_file
        unnamed = f"{kept_file.with_suffix('')}-project" if kept_file else platformdirs.user_data_path("whenabouts")
        self.folder: Path = _absolute(folder or unnamed)
        if self.folder.exists() and not self.folder.is_dir():
            raise WhenaboutsError(f"{self.folder} is a file, and a project is a folder")
        self.library, self.encoder, self.device = Library(library), encoder and os.fspath(encoder), device
        self.footage = Footage(self.library, listed(footage))
        self.labels = Labelling(self._elsewhere or self.folder / LABELS, self.footage)
        self.models = Models(self.folder / "models", model)
        self.audits = Audits(self.folder / "audits", None if audit is None else _absolute(audit), copy=bool(folder))
        self.jobs = Jobs(self.folder)
        if kept_file and kept_file != self.labels.path:
            importing.bring_in_kept(self.labels, kept_file)

    def check(self) -> None:
        """Refuse now, and not after the first piece of work, whatever is stored and cannot be read."""
        self.labels.file.revision()
        self.jobs.recent()
        self.models.all()
        if review := self.audits.review():
            review.decisions()

    def running(self) -> AbstractContextManager[None]:
        """Run the jobs, those that were interrupted too, for as long as a `with` block lasts.

        Returns:
            The context manager.
        """
        where = {"kept": str(self._elsewhere)} if self._elsewhere else {"folder": str(self.folder)}
        how = {"library": str(self.library.path), "encoder": self.encoder, "device": self.device}
        return self.jobs.running({**where, **how, "footage": list(map(str, self.footage.roots))})

    def add_footage(self, folder: StrPath) -> Job:
        """Start to index a folder.

        Args:
            folder: One under the user's home, or under a folder of `footage`.

        Returns:
            The job.
        """
        return self._start("index", folder=str(self.footage.allowed_folder(folder)))

    def import_labels(self, labels: Labels, how: Reading | None = None) -> importing.Imported:
        """Add the labels of a file, in one step that can be undone.

        Args:
            labels: A label file or folder in any known format, or a list of labels.
            how: What the file does not say about itself.

        Returns:
            How many were added, and which could not be.
        """
        return importing.import_labels(self.labels, self.footage.videos(), labels, how or Reading())

    def start_training(self, complete: bool = False) -> Job:
        """Start to train a model on the labels. When it is done, it answers.

        Args:
            complete: Every time that a labelled query happens in the labelled videos is marked.

        Returns:
            The job.
        """
        return self._start_on_labels("train", complete=complete)

    def start_detecting(
        self,
        queries: Sequence[str] = (),
        videos: Sequence[str] | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> Job:
        """Start to find every time that some things happen.

        Args:
            queries: The sentences; by default those that the model was taught, else those of the labels.
            videos: The library ids of the videos to look in; by default all.
            since: Look only at what was recorded from then on.
            until: Look only at what was recorded up to then.

        Returns:
            The job.
        """
        for query in queries:
            check_request(query)
        period(since, until)
        return self._start("detect", queries=list(queries), videos=videos, since=since, until=until)

    def start_suggesting(self, top: int = 20) -> Job:
        """Start to choose the moments that are most worth a right or a wrong.

        Args:
            top: How many.

        Returns:
            The job.
        """
        return self._start_on_labels("suggest", top=top)

    def start_audit(self) -> Job:
        """Start to look for labels that are wrong. When it is done, it is the audit under review.

        Returns:
            The job.
        """
        return self._start_on_labels("audit")

    def found(
        self,
        job: int,
        query: str | None = None,
        *,
        video_id: str | None = None,
        as_marked: bool = False,
        offset: int = 0,
        limit: int = -1,
    ) -> list[Moment]:
        """Give what a job of detecting or suggesting found.

        Args:
            job: Its id.
            query: Only the moments of this sentence.
            video_id: Only those in the video with this library id.
            as_marked: Leave out those that have been marked wrong, and give those marked right their labels' spans.
            offset: How many to pass over.
            limit: The most to give; by default all.

        Returns:
            The moments, each with its `query`.
        """
        entry = self.footage.entry(video_id) if video_id else None
        moments = found.moments_of(self.jobs, self.jobs.get(job).id, self.footage.videos(), query, entry, offset, limit)
        if not as_marked:
            return moments
        kept: dict[object, Moment] = {}  # by label, since two moments may fall on one
        for moment, mark in zip(moments, self.labels.verdicts(moments), strict=True):
            if mark is None or mark.kind == "right":
                kept.setdefault(mark or moment, found.moved(moment, mark.span) if mark else moment)
        return list(kept.values())

    def review(self) -> Review:
        if (review := self.audits.review()) is None:
            raise NotFound("no audit is open; run one, or start the server with an audit's folder")
        return review

    def apply_decisions(self, corrections: bool = False) -> int:
        """Move and drop the project's labels as the review decided, in one step that can be undone.

        Args:
            corrections: Give the labels with no decision the audit's confident corrections, or its shift where they
                share a lag.

        Returns:
            How many labels were changed.
        """
        return importing.apply_decisions(self.labels, self.review(), corrections)

    def _start_on_labels(self, kind: JobKind, **request: Any) -> Job:
        if not self.labels.listed(kind="right", limit=0)[0]:
            raise WhenaboutsError("there is nothing to learn from yet; mark some moments right first")
        return self._start(kind, **request)

    def _start(self, kind: JobKind, **request: Any) -> Job:
        return self.jobs.add(kind, request | {"model": self._model_folder()})

    def _model_folder(self) -> str | None:
        """Relative to the project where it lies inside, so that a job carries on after a move."""
        if (name := self.models.in_use()) == UNTRAINED:
            return None
        if name == GIVEN and (given := self.models.given) is not None:
            if isinstance(given, str | os.PathLike):
                return str(_absolute(given))
            given.save(self.models.folder / name, overwrite=True)  # another process can only be handed a folder
        return f"{self.models.folder.name}/{name}"


def _absolute(path: StrPath) -> Path:
    return Path(path).expanduser().absolute()
