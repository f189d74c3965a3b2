"""Searching the library."""

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from whenabouts.core.console import printable
from whenabouts.core.rows import row_seconds
from whenabouts.core.storage import write_text
from whenabouts.exports.transcripts import TranscriptFormat, render_transcript
from whenabouts.projects.project import Project
from whenabouts.search.request import MOST_MOMENTS, check_request
from whenabouts.web.api.common import Body, download, sends
from whenabouts.web.api.moments import FoundMoment, described
from whenabouts.web.search_thread import SearchThread

_TRANSCRIPT_TYPES = {"json": "application/json", "txt": "text/plain", "srt": "application/x-subrip", "vtt": "text/vtt"}


class SearchRequest(Body):
    query: str = Field(examples=["a dog jumps into the lake"])
    top: int = Field(10, ge=1, le=MOST_MOMENTS)
    min_score: float | None = Field(None, ge=0, le=1, description="By default 0.5, or less where none is sure.")
    since: str | None = Field(None, examples=["yesterday 18:00"], description="Only what was recorded from then on.")
    until: str | None = Field(None, description="Only what was recorded up to then. A day counts whole.")
    videos: list[str] | None = Field(None, min_length=1, description="The ids of the videos to search; by default all.")


class SearchResult(BaseModel):
    moments: list[FoundMoment] = Field(description="What `find` gives: those that reach `min_score`, best first.")
    doubtful: list[FoundMoment] = Field(description="The best of the rest, up to `top` in all.")
    min_score: float
    videos: int
    seconds: float = Field(description="How much video was searched.")
    undated: list[str] = Field(description="The videos that `since` or `until` left out, having no known time.")


class Relevance(BaseModel):
    seconds_per_row: float
    values: list[float] = Field(description="In 0..1, one for each row.")


def routes(project: Project, searching: SearchThread) -> APIRouter:
    router = APIRouter(tags=["search"])

    @router.post("/search")
    def search(asked: SearchRequest) -> SearchResult:
        """Find when a sentence happens, across the library."""
        check_request(asked.query, asked.top, asked.min_score)
        found = searching.run(lambda searcher: searcher.search(**asked.model_dump()))
        return SearchResult(
            moments=described(found.moments, project, asked.query),
            doubtful=described(found.doubtful, project, asked.query),
            min_score=found.min_score,
            videos=found.videos,
            seconds=found.seconds,
            undated=list(map(printable, found.undated)),
        )

    @router.get("/videos/{video_id}/relevance")
    def relevance(video_id: str, query: str) -> Relevance:
        """How well a sentence fits a video of the library, over time."""
        check_request(query)
        entry = project.footage.entry(video_id)
        values = searching.run(lambda searcher: searcher.relevance(query, video_id))
        step = row_seconds(entry.recipe.seconds_per_row, len(values), entry.duration)
        return Relevance(seconds_per_row=step, values=values.astype(float).round(3).tolist())

    @router.get("/videos/{video_id}/transcript", **sends(*_TRANSCRIPT_TYPES.values()))
    def transcript(video_id: str, format: TranscriptFormat = "json") -> FileResponse:
        """What is said in a video, line by line, from its subtitles or from the speech that `index` transcribed."""
        entry = project.footage.entry(video_id)
        text = render_transcript(searching.run(lambda searcher: searcher.words.lines(entry)), format)
        return download(f"transcript.{format}", _TRANSCRIPT_TYPES[format], lambda out: write_text(out, text))

    return router
