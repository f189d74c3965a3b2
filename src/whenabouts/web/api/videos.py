"""Pictures and sound. A video is asked for by id, never by path."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from whenabouts import video
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Span, checked_span
from whenabouts.exports.clips import clip_name
from whenabouts.labels import limits
from whenabouts.projects.project import Project
from whenabouts.web.api.common import download, sends

LONGEST_PREVIEW_SECONDS, LONGEST_CLIP_SECONDS = 60, 3600
Time = Annotated[float, Query(ge=0, le=limits.SECONDS, description="Seconds from the player's zero.")]
Ticket = Annotated[str, Query(max_length=64, description="A name of your choice, by which to ask how far a clip is.")]


class Playback(BaseModel):
    plays_in_browsers: bool = Field(description="If so use `file`; otherwise `preview`, a stretch at a time.")


def routes(project: Project) -> APIRouter:
    router = APIRouter(prefix="/videos/{video_id}", tags=["videos"])
    # Decoding takes memory, so only so much goes on at once; a long clip holds up no preview, nor that a thumbnail.
    thumbnails, previews, clips = (ThreadPoolExecutor(2, name) for name in ("thumbnail", "preview", "clip"))
    cutting: dict[str, float] = {}

    def file_of(video_id: str) -> Path:
        review = project.audits.review() if video_id.startswith("audit-") else None
        path = review.edition().video_files.get(video_id) if review else None
        if path is None:
            entry = project.footage.entry(video_id)
            if entry.state() == "changed":
                raise HTTPException(
                    409, f"{entry.name} has changed since it was indexed; index it again, by adding its folder"
                )
            if (path := entry.path) is None:
                raise HTTPException(404, f"only the features of {entry.name} were imported, not the video")
        if not path.is_file():
            raise HTTPException(404, f"{path} is missing; if it has moved, index or audit it where it now is")
        return path

    def cut(
        path: Path, span: Span, how: Callable[[Path, float, float, Path], Span], threads: ThreadPoolExecutor
    ) -> FileResponse:
        name = clip_name(Moment(str(path), *span, score=1))
        return download(name, "video/mp4", lambda out: threads.submit(how, path, span.start, span.end, out).result())

    @router.get("")
    def describe_video(video_id: str) -> Playback:
        return Playback(plays_in_browsers=video.plays_in_browsers(file_of(video_id)))

    @router.get("/file", **sends("video/mp4", "video/webm"))
    def file(video_id: str) -> FileResponse:
        """The video itself, with range requests, where browsers can play it."""
        path = file_of(video_id)
        # This also keeps an audit from someone else, which may name any file, from giving away what is no video.
        if not video.plays_in_browsers(path):
            raise HTTPException(409, f"browsers cannot play {path}; ask for a preview")
        return FileResponse(path, media_type="video/webm" if path.suffix.lower() == ".webm" else "video/mp4")

    @router.get("/thumbnail", **sends("image/jpeg"))
    def thumbnail(video_id: str, at: Time = 0) -> Response:
        jpeg = thumbnails.submit(video.thumbnail, file_of(video_id), at).result()
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=300"})

    @router.get("/preview", **sends("video/mp4"))
    def preview(video_id: str, start: Time, end: Time) -> FileResponse:
        """A small copy of up to a minute, which any browser plays."""
        return cut(file_of(video_id), _limited(start, end, LONGEST_PREVIEW_SECONDS), video.preview, previews)

    @router.get("/clip", **sends("video/mp4"))
    def clip(video_id: str, start: Time, end: Time, ticket: Ticket = "") -> FileResponse:
        """Up to an hour at full size, as `find` saves it."""
        how = partial(video.cut_clip, on_progress=partial(cutting.__setitem__, ticket))
        try:
            return cut(file_of(video_id), _limited(start, end, LONGEST_CLIP_SECONDS), how, clips)
        finally:
            cutting.pop(ticket, None)

    @router.get("/clip/progress")
    def clip_progress(video_id: str, ticket: Ticket) -> float | None:
        """The share that is cut of the clip with this ticket; none before it begins and after it ends."""
        return cutting.get(ticket)

    return router


def _limited(start: float, end: float, longest: float) -> Span:
    span = checked_span(start, end, limits.SECONDS)
    if span.length > longest:
        raise WhenaboutsError(f"{span.length:g} s is over the limit of {longest} s; ask for it in parts")
    return span
