"""An audit's labels, and decisions about them."""

import shutil
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import FileResponse

from whenabouts.core.console import printable
from whenabouts.projects.audit_run import AuditRun
from whenabouts.projects.audit_wording import in_plain_words
from whenabouts.projects.importing import unapplied_decisions
from whenabouts.projects.project import Project
from whenabouts.projects.review import Action, Decision
from whenabouts.web.api.common import SENDS_LABELS, ExportFormat, RowId, download, label_file, media_type_of
from whenabouts.web.api.review_types import Decided, DecisionRequest, ReviewState, Rival, Suspect, Undecided

Position = Annotated[int, Query(ge=0, description="From 0, the most suspect; the flagged come first.")]
_MOST_RIVALS = 50


def routes(project: Project) -> APIRouter:
    router = APIRouter(prefix="/review", tags=["review"])

    review = project.review

    @router.get("")
    def describe_review() -> ReviewState:
        return _state(project)

    @router.get("/labels")
    def list_suspects(offset: Position = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[Suspect]:
        edition, decisions = review().edition(), review().decisions()
        positions = range(len(edition.keys))[offset : offset + limit]
        return [_suspect(project, edition, at, decisions.get(edition.keys[at])) for at in positions]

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

    @router.post("/apply")
    def apply_decisions(corrections: bool = False) -> int:
        """Change the project's own labels as decided, in one step that can be undone. Gives how many changed.

        `corrections` is as for the export.
        """
        return project.apply_decisions(corrections)

    @router.get("/export", **SENDS_LABELS)
    def export_reviewed(
        format: ExportFormat | Literal["original"] = "jsonl", corrections: bool = False
    ) -> FileResponse:
        """A label file that `train` takes. `corrections` adds the audit's own, or its shift, for the undecided.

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


def _state(project: Project) -> ReviewState:
    review = project.review()
    edition, stored = review.edition(), review.decisions()
    decisions = [decision for key, decision in stored.items() if key in edition.positions]
    findings = [edition.findings[edition.positions[decision.key]] for decision in decisions]
    unshifted = edition.audit.summary.shift_by is not None and unapplied_decisions(project.labels, review, True)
    actions, summary = Counter(decision.action for decision in decisions), edition.audit.summary
    return ReviewState(
        folder=printable(str(review.folder)),
        of_project=review.folder == project.audits.own,
        file=printable(file.name) if (file := edition.audit.given.file) else None,
        revision=edition.stamp,
        summary=summary.sentences(),
        in_plain_words=in_plain_words(summary),
        too_weak=summary.too_weak,
        labels=len(edition.findings),
        flagged=edition.flagged,
        flagged_decided=sum(finding.flagged for finding in findings),
        decided={action: actions[action] for action in get_args(Action)},
        undecided_corrections=len(edition.corrections.keys() - {finding.label.qid for finding in findings}),
        lag_share=summary.lag_share,
        shift_by=summary.shift_by,
        can_shift=bool(unshifted),
        stray=len(stored) - len(decisions),
        unapplied=len(unapplied_decisions(project.labels, review)),
        latest=_decided(edition, decisions[-1]) if decisions else None,
    )


def _decided(edition: AuditRun, decision: Decision) -> Decided:
    position = edition.positions[decision.key]
    return Decided(id=decision.id, position=position, action=decision.action, spans=list(decision.spans))


def _suspect(project: Project, edition: AuditRun, position: int, decision: Decision | None) -> Suspect:
    finding = edition.findings[position]
    label, videos = finding.label, project.footage.videos()
    return Suspect(
        key=edition.keys[position],
        position=position,
        qid=label.qid,
        place=printable(label.places),
        row=edition.row_numbers[label.qid],
        query=label.query,
        video=label.video,
        shown_as=videos.short_name(label.video) if label.video in videos.by_name else label.video,
        video_id=edition.video_ids.get(label.video),
        duration=label.duration or max(span.end for span in (*label.spans, *finding.suggested)),
        spans=list(label.spans),
        extra=dict(label.extra),
        suspicion=finding.suspicion,
        flagged=finding.flagged,
        reason=finding.reason,
        suggested=list(finding.suggested),
        rivals=[
            Rival(place=printable(other.places), row=edition.row_numbers[other.qid], spans=list(other.spans))
            for other in edition.rivals_of(position)[:_MOST_RIVALS]
        ],
        decision=_decided(edition, decision) if decision else None,
    )
