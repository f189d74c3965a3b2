"""The videos of the library, and the folders that more can be added from."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from whenabouts.core.console import printable
from whenabouts.library.catalogue import Entry
from whenabouts.projects.footage import Folder
from whenabouts.projects.project import Project
from whenabouts.web.api.common import Limit, Offset, ShownAs


class Video(BaseModel):
    video_id: str
    video: str
    shown_as: ShownAs
    duration: float
    has_file: bool = Field(description="False for imported features.")
    has_picture: bool = Field(description="False for a file of sound.")
    state: str = Field(description="`current`, or `changed` or `missing` since it was indexed.")
    labels: int


class VideoPage(BaseModel):
    total: int
    videos: list[Video]
    folders: list[str] = Field(description="Those that have been added to this project.")


def routes(project: Project) -> APIRouter:
    router, footage = APIRouter(tags=["footage"]), project.footage

    def described(entries: list[Entry]) -> list[Video]:
        videos, counts = footage.videos(), project.labels.counts_in([entry.name for entry in entries])
        return [
            Video(
                video_id=entry.id,
                video=printable(entry.name),
                shown_as=videos.short_name(entry.name),
                duration=entry.duration,
                has_file=entry.path is not None,
                has_picture=entry.recipe.width > 0,
                state=entry.state(),
                labels=counts.get(entry.name, 0),
            )
            for entry in entries
        ]

    @router.get("/footage")
    def list_videos(text: str = "", offset: Offset = 0, limit: Limit = 60) -> VideoPage:
        """In order of path. `text` is part of a path."""
        entries = footage.videos().named(text)
        return VideoPage(total=len(entries), videos=described(entries[offset:][:limit]), folders=project.jobs.folders())

    @router.get("/footage/{video_id}")
    def describe_footage(video_id: str) -> Video:
        return described([footage.entry(video_id)])[0]

    @router.get("/folders")
    def browse_folders(path: str = "") -> Folder:
        """The folders inside one that footage may be added from; with no `path`, the topmost."""
        return footage.browse(path)

    return router
