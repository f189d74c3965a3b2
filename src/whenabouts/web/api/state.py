"""What a page asks every second, so that it is current whoever made a change."""

from contextlib import suppress
from functools import lru_cache

from fastapi import APIRouter
from pydantic import BaseModel, Field

from whenabouts.core.console import printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.projects.jobs import Job
from whenabouts.projects.marks import Step
from whenabouts.projects.project import Project
from whenabouts.web.search_thread import SearchThread


class LibraryState(BaseModel):
    path: str
    videos: int
    seconds: float
    indexing: bool = Field(description="Another process is adding videos now.")
    warm: bool = Field(description="False while the model loads; a search waits for that.")


class Revisions(BaseModel):
    """Each differs after any change to what it names."""

    library: str
    labels: int
    review: str | None = Field(description="None where no audit is open.")


class ProjectState(BaseModel):
    folder: str
    library: LibraryState
    labels: int
    model: str = Field(description="The name of the one that answers.")
    opens_on_review: bool = Field(description="The server was started with an audit.")
    jobs: list[Job]
    undo: Step | None
    redo: Step | None
    revisions: Revisions


def routes(project: Project, searching: SearchThread) -> APIRouter:
    router, library = APIRouter(tags=["project"]), project.library

    @lru_cache(maxsize=1)
    def size(revision: str) -> tuple[int, float]:
        entries = project.footage.videos().by_name.values()
        return len(entries), sum(entry.duration for entry in entries)

    @router.get("/library")
    def describe_library() -> LibraryState:
        videos, seconds = size(library.revision())
        path, indexing = printable(str(library.path)), library.is_indexing()
        return LibraryState(path=path, videos=videos, seconds=seconds, indexing=indexing, warm=searching.warm())

    @router.get("/state")
    def describe_project() -> ProjectState:
        marks, review = project.labels.file, "unreadable"
        with suppress(WhenaboutsError):  # the review's own routes say why, and the rest of the page goes on
            review = opened.revision() if (opened := project.audits.review()) else ""
        return ProjectState(
            revisions=Revisions(library=library.revision(), labels=marks.revision(), review=review or None),
            folder=printable(str(project.folder)),
            library=describe_library(),
            labels=marks.count(),
            model=project.models.in_use(),
            opens_on_review=project.audits.given is not None,
            jobs=project.jobs.recent(),
            undo=marks.next_step(redo=False),
            redo=marks.next_step(redo=True),
        )

    return router
