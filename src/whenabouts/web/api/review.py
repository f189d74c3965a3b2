"""An audit's labels, and decisions about them."""

import shutil
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from whenabouts.auditing.results import Reason
from whenabouts.core.console import printable
from whenabouts.labels import limits
from whenabouts.projects.review import Action, AuditRun, Decision, Review
from whenabouts.web.api.common import (
    SENDS_LABELS,
    Body,
    ExportFormat,
    RowId,
    Seconds,
    download,
    label_file,
    media_type_of,
)

Position = Annotated[int, Query(ge=0, description="From 0, the most suspect; the flagged come first.")]
Spans = list[tuple[float, float]]


class Decided(BaseModel):
    id: int
    position: int
    action: Action
    spans: Spans = Field(description="What the label now is; none if it is dropped.")


class ReviewState(BaseModel):
    folder: str
    file: str | None = Field(description="The name of the user's label file or folder, if it can be handed back.")
    revision: str = Field(description="Differs once the audit has been run again.")
    summary: list[str]
    too_weak: bool
    labels: int
    flagged: int
    flagged_decided: int
    decided: dict[Action, int]
    undecided_corrections: int = Field(description="The audit's confident corrections of labels with no decision.")
    stray: int = Field(description="Decisions on labels that the audit no longer holds: stored, but not applied.")
    latest: Decided | None


class Suspect(BaseModel):
    key: str = Field(description="Stands for the label's video, sentence and spans, in this audit or a later one.")
    position: int
    qid: int | str
    place: str = Field(description="Where its rows are in the user's file, as in `line 12`; empty if not known.")
    query: str
    video: str
    video_id: str | None = Field(description="None where the audit had only features.")
    duration: float
    spans: Spans
    extra: dict[str, Any] = Field(description="The label's other columns.")
    suspicion: float
    flagged: bool
    reason: Reason
    suggested: Spans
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


def routes(opened: Review | None) -> APIRouter:
    router = APIRouter(prefix="/review", tags=["review"])

    def review() -> Review:
        if opened is None:
            raise HTTPException(404, "no audit is open; start the server with an audit's folder")
        return opened

    @router.get("")
    def describe_review() -> ReviewState:
        return _state(review())

    @router.get("/labels")
    def list_suspects(offset: Position = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[Suspect]:
        edition, decisions = review().edition(), review().decisions()
        positions = range(len(edition.keys))[offset : offset + limit]
        return [_suspect(edition, position, decisions.get(edition.keys[position])) for position in positions]

    @router.get("/undecided")
    def next_undecided(start: Position = 0, flagged_only: bool = True) -> Undecided:
        """The first label with no decision from `start` on, going round to the beginning."""
        edition, decisions = review().edition(), review().decisions()
        positions = range(edition.flagged if flagged_only else len(edition.keys))
        onwards = chain(positions[start:], positions[:start])
        return Undecided(position=next((at for at in onwards if edition.keys[at] not in decisions), None))

    @router.post("/decisions", status_code=201)
    def decide(asked: DecisionRequest) -> Decided:
        """It is on the disk when this answers, and overrides any earlier decision on the label."""
        edition = review().edition()
        return _decided(edition, review().decide(edition, asked.key, asked.action, asked.spans))

    @router.delete("/decisions/{id}", status_code=204)
    def undo(id: RowId) -> None:
        if not review().undo(id):
            raise HTTPException(404, "that decision has already been undone")

    @router.get("/export", **SENDS_LABELS)
    def export_reviewed(
        format: ExportFormat | Literal["original"] = "jsonl", corrections: bool = False
    ) -> FileResponse:
        """A label file that `train` takes. `corrections` adds the audit's own, for labels with no decision.

        `original`, or the format that the labels came in, gives the user's own file; a folder comes as a zip.
        """
        file = review().edition().audit.given.file
        if format != "original" and not (file and file.suffix.lower() == f".{format}"):
            return label_file("reviewed", format, review().labels(corrections))

        def write(path: Path) -> None:
            if file and file.is_folder:
                review().hand_back(folder := path.with_suffix(""), corrections)
                shutil.make_archive(str(folder), "zip", folder)
            else:
                review().hand_back(path, corrections)

        suffix = "" if file is None else ".zip" if file.is_folder else file.suffix
        return download(printable(f"reviewed{suffix}"), media_type_of(suffix), write)

    return router


def _state(review: Review) -> ReviewState:
    edition, stored = review.edition(), review.decisions()
    decisions = [decision for key, decision in stored.items() if key in edition.positions]
    findings = [edition.findings[edition.positions[decision.key]] for decision in decisions]
    actions, summary = Counter(decision.action for decision in decisions), edition.audit.summary
    return ReviewState(
        folder=printable(str(review.folder)),
        file=printable(file.name) if (file := edition.audit.given.file) else None,
        revision=edition.stamp,
        summary=summary.sentences(),
        too_weak=summary.too_weak,
        labels=len(edition.findings),
        flagged=edition.flagged,
        flagged_decided=sum(finding.flagged for finding in findings),
        decided={action: actions[action] for action in get_args(Action)},
        undecided_corrections=summary.corrected - sum(finding.corrected for finding in findings),
        stray=len(stored) - len(decisions),
        latest=_decided(edition, decisions[-1]) if decisions else None,
    )


def _decided(edition: AuditRun, decision: Decision) -> Decided:
    position = edition.positions[decision.key]
    return Decided(id=decision.id, position=position, action=decision.action, spans=list(decision.spans))


def _suspect(edition: AuditRun, position: int, decision: Decision | None) -> Suspect:
    finding = edition.findings[position]
    label = finding.label
    return Suspect(
        key=edition.keys[position],
        position=position,
        qid=label.qid,
        place=printable(label.places),
        query=label.query,
        video=label.video,
        video_id=edition.video_ids.get(label.video),
        duration=label.duration or max(span.end for span in (*label.spans, *finding.suggested)),
        spans=list(label.spans),
        extra=dict(label.extra),
        suspicion=finding.suspicion,
        flagged=finding.flagged,
        reason=finding.reason,
        suggested=list(finding.suggested),
        decision=_decided(edition, decision) if decision else None,
    )
