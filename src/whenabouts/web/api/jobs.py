"""Long work, what it found, and the models that it made."""

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from whenabouts.exports.tables import Format
from whenabouts.projects.found import counts_of
from whenabouts.projects.jobs import Job
from whenabouts.projects.models import ModelRecord
from whenabouts.projects.project import Project
from whenabouts.web.api.common import Body, Limit, Offset, RowId
from whenabouts.web.api.moments import SENDS_MOMENTS, FoundMoment, described, moment_file


class IndexRequest(Body):
    folder: str = Field(min_length=1)


class TrainRequest(Body):
    complete: bool = Field(False, description="Every time that a labelled query happens in those videos is marked.")


class DetectRequest(Body):
    queries: list[str] = Field([], description="By default those that the model was taught, else those labelled.")
    videos: list[str] | None = Field(None, min_length=1)
    since: str | None = None
    until: str | None = None


class SuggestRequest(Body):
    top: int = Field(20, ge=1, le=1000)


class JobMoments(BaseModel):
    job: Job
    counts: dict[str, int] = Field(description="By query.")
    moments: list[FoundMoment]


class ModelList(BaseModel):
    in_use: str
    has_given: bool = Field(description="The server was started with a model, whose name here is `given`.")
    models: list[ModelRecord]


class ModelChoice(Body):
    name: str = Field(description="A trained model's, `untrained` or `given`.")


def routes(project: Project) -> APIRouter:
    router = APIRouter(tags=["jobs"])

    @router.post("/jobs/index", status_code=202)
    def add_footage(asked: IndexRequest) -> Job:
        return project.add_footage(asked.folder)

    @router.post("/jobs/train", status_code=202)
    def start_training(asked: TrainRequest) -> Job:
        return project.start_training(asked.complete)

    @router.post("/jobs/detect", status_code=202)
    def start_detecting(asked: DetectRequest) -> Job:
        return project.start_detecting(**asked.model_dump())

    @router.post("/jobs/suggest", status_code=202)
    def start_suggesting(asked: SuggestRequest) -> Job:
        return project.start_suggesting(asked.top)

    @router.post("/jobs/audit", status_code=202)
    def start_audit() -> Job:
        return project.start_audit()

    @router.get("/jobs")
    def list_jobs() -> list[Job]:
        """Those under way and the latest, newest first."""
        return project.jobs.recent()

    @router.get("/jobs/{id}")
    def describe_job(id: RowId) -> Job:
        return project.jobs.get(id)

    @router.post("/jobs/{id}/cancel")
    def cancel_job(id: RowId) -> Job:
        return project.jobs.cancel(id)

    @router.get("/jobs/{id}/moments")
    def list_found(
        id: RowId, query: str | None = None, video_id: str | None = None, offset: Offset = 0, limit: Limit = 50
    ) -> JobMoments:
        """What a job of detecting or suggesting found."""
        moments = described(project.found(id, query, video_id=video_id, offset=offset, limit=limit), project)
        return JobMoments(job=project.jobs.get(id), counts=counts_of(project.jobs, id), moments=moments)

    @router.get("/jobs/{id}/export", **SENDS_MOMENTS)
    def export_found(id: RowId, format: Format = "csv", query: str | None = None) -> FileResponse:
        """In any format that `find` has. Those marked wrong are left out, and the right have their labels' spans."""
        return moment_file("detections", format, project.found(id, query, as_marked=True), query or "detections")

    @router.get("/models")
    def list_models() -> ModelList:
        models = project.models
        return ModelList(in_use=models.in_use(), has_given=models.given is not None, models=models.all())

    @router.put("/models/in-use")
    def use_model(asked: ModelChoice) -> ModelList:
        """The next search is this model's."""
        project.models.use(asked.name)
        return list_models()

    return router
