"""The library, and moments in it."""

from functools import lru_cache
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from whenabouts.core.console import printable
from whenabouts.core.moments import Moment
from whenabouts.core.rows import row_seconds
from whenabouts.core.storage import write_text
from whenabouts.exports.transcripts import TranscriptFormat, render_transcript
from whenabouts.library.catalogue import Library
from whenabouts.search.request import MOST_MOMENTS, check_request
from whenabouts.web.api.common import Body, download, entry_of, sends
from whenabouts.web.search_thread import SearchThread

_TRANSCRIPT_TYPES = {"json": "application/json", "txt": "text/plain", "srt": "application/x-subrip", "vtt": "text/vtt"}


class LibraryState(BaseModel):
    path: str
    videos: int
    seconds: float
    indexing: bool = Field(description="Another process is adding videos now.")
    warm: bool = Field(description="False while the model loads; a search waits for that.")


class SearchRequest(Body):
    query: str = Field(examples=["a dog jumps into the lake"])
    top: int = Field(10, ge=1, le=MOST_MOMENTS)
    min_score: float | None = Field(None, ge=0, le=1, description="By default 0.5, or less where none is sure.")
    since: str | None = Field(None, examples=["yesterday 18:00"], description="Only what was recorded from then on.")
    until: str | None = Field(None, description="Only what was recorded up to then. A day counts whole.")


class FoundMoment(BaseModel):
    video: str = Field(description="The file's path, or the video's id where its features were imported.")
    start: float
    end: float
    score: float
    matched: Literal["picture", "words"]
    words: str | None = Field(description="What is said there, where that is what matched.")
    recorded: str | None = Field(description="The time of day at `start`, in ISO 8601 with the server's offset.")
    recorded_from: Literal["metadata", "name"] | None
    note: str | None = Field(description="Set where the things of the sentence are seen, but not its action or order.")
    video_id: str
    duration: float
    has_file: bool = Field(description="False for imported features.")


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


def routes(searching: SearchThread) -> APIRouter:
    router, library = APIRouter(tags=["search"]), searching.library

    @lru_cache(maxsize=1)
    def size(revision: str) -> tuple[int, float]:
        durations = {entry.name: entry.duration for entry in library.entries()}
        return len(durations), sum(durations.values())

    @router.get("/library")
    def describe_library() -> LibraryState:
        videos, seconds = size(library.revision())
        path, indexing = printable(str(library.path)), library.is_indexing()
        return LibraryState(path=path, videos=videos, seconds=seconds, indexing=indexing, warm=searching.warm())

    @router.post("/search")
    def search(asked: SearchRequest) -> SearchResult:
        """Find when a sentence happens, across the library."""
        check_request(asked.query, asked.top, asked.min_score)
        found = searching.run(lambda searcher: searcher.search(**asked.model_dump()))
        return SearchResult(
            moments=_described(found.moments, library),
            doubtful=_described(found.doubtful, library),
            min_score=found.min_score,
            videos=found.videos,
            seconds=found.seconds,
            undated=list(map(printable, found.undated)),
        )

    @router.get("/videos/{video_id}/relevance")
    def relevance(video_id: str, query: str) -> Relevance:
        """How well a sentence fits a video of the library, over time."""
        check_request(query, 1, None)
        entry = entry_of(library, video_id)
        values = searching.run(lambda searcher: searcher.relevance(query, video_id))
        step = row_seconds(entry.recipe.seconds_per_row, len(values), entry.duration)
        return Relevance(seconds_per_row=step, values=values.astype(float).round(3).tolist())

    @router.get("/videos/{video_id}/transcript", **sends(*_TRANSCRIPT_TYPES.values()))
    def transcript(video_id: str, format: TranscriptFormat = "json") -> FileResponse:
        """What is said in a video, line by line, from its subtitles or from the speech that `index` transcribed."""
        entry = entry_of(library, video_id)
        text = render_transcript(searching.run(lambda searcher: searcher.words.lines(entry)), format)
        return download(f"transcript.{format}", _TRANSCRIPT_TYPES[format], lambda out: write_text(out, text))

    return router


def _described(moments: list[Moment], library: Library) -> list[FoundMoment]:
    """A video that has left the library since the search is left out."""
    return [
        FoundMoment.model_validate(
            moment.as_dict()
            | {"video": printable(moment.video), "video_id": entry.id}
            | {"duration": entry.duration, "has_file": entry.path is not None}
        )
        for moment in moments
        if (entry := library.entry(moment.video_id))
    ]
