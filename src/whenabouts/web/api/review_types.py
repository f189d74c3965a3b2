"""What the routes of a review take and give."""

from typing import Any

from pydantic import BaseModel, Field

from whenabouts.auditing.results import Reason
from whenabouts.labels import limits
from whenabouts.projects.review import Action
from whenabouts.web.api.common import Body, Seconds

Spans = list[tuple[float, float]]


class Decided(BaseModel):
    id: int
    position: int
    action: Action
    spans: Spans = Field(description="What the label now is; none if it is dropped.")


class ReviewState(BaseModel):
    folder: str
    of_project: bool = Field(description="The audit is of the project's labels, and not of a file of the user's.")
    file: str | None = Field(description="The name of the user's label file or folder, if it can be handed back.")
    revision: str = Field(description="Differs once the audit has been run again.")
    summary: list[str]
    in_plain_words: list[str]
    too_weak: bool
    labels: int
    flagged: int
    flagged_decided: int
    decided: dict[Action, int]
    undecided_corrections: int = Field(description="The audit's confident corrections of labels with no decision.")
    lag_share: float = Field(description="The share of the labels that run late, or early, by much the same time.")
    shift_by: float | None = Field(description="Where the labels share a lag, the correction is to add these seconds.")
    can_shift: bool = Field(description="The project holds labels that have not been given that shift.")
    stray: int = Field(description="Decisions on labels that the audit no longer holds: stored, but not applied.")
    unapplied: int = Field(description="Labels of the project that `apply` would change.")
    latest: Decided | None


class Rival(BaseModel):
    place: str
    row: int
    spans: Spans


class Suspect(BaseModel):
    key: str = Field(description="Stands for the label's video, sentence and spans, in this audit or a later one.")
    position: int
    qid: int | str
    place: str = Field(description="Where its rows are in the user's file, as in `line 12`; empty if not known.")
    row: int = Field(description="Its number among the user's labels, from 1.")
    query: str
    video: str
    shown_as: str = Field(description="A path in the library is shortened; any other name is as the labels have it.")
    video_id: str | None = Field(description="None where the audit had only features.")
    duration: float
    spans: Spans
    extra: dict[str, Any] = Field(description="The label's other columns.")
    suspicion: float
    flagged: bool
    reason: Reason
    suggested: Spans
    rivals: list[Rival] = Field(description="The other labels of this sentence in this video.")
    decision: Decided | None


class Undecided(BaseModel):
    position: int | None


class DecisionRequest(Body):
    key: str
    action: Action
    spans: list[tuple[Seconds, Seconds]] | None = Field(
        None,
        max_length=limits.SPANS_PER_LABEL,
        description="To adjust, the new spans. To accept, optionally the suggestion as seen, to be checked.",
    )
