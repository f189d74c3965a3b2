"""Flagging: from each label's judgement to a finding that a person can act on, and a summary of them all."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from whenabouts.auditing.judging import Judgement
from whenabouts.auditing.results import Finding, Reason, Record
from whenabouts.core.spans import Span, iou, label_iou
from whenabouts.labels.label import Label
from whenabouts.labels.marks import contradictions

EXPLAINED_FROM, FLAGGED_FROM, CORRECTED_FROM = 0.3, 0.7, 0.85  # suspicions
SURE_ENOUGH = 0.35  # the IoU with the truth that a correction must be expected to have


def findings_of(labels: Sequence[Label], judgements: Mapping[int, Judgement], can_judge: bool) -> list[Finding]:
    """Most suspect first."""
    trusted: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for index, judgement in judgements.items():
        if judgement.suspicion < 0.5:
            trusted[labels[index].video, labels[index].sentence] += labels[index].spans
    findings = [
        _finding(labels[index], judgement, trusted[labels[index].video, labels[index].sentence], can_judge)
        for index, judgement in sorted(judgements.items())
    ]
    # No correction may move a label to where a person said that its query is not.
    proposed = {finding.label.qid: finding.suggested for finding in findings if finding.corrected}
    moved = [replace(label, spans=proposed.get(label.qid, ())) for label in labels]
    denied = {each.affirming.qid for each in contradictions(moved)}
    findings = [replace(it, corrected=False) if it.label.qid in denied else it for it in findings]
    return sorted(findings, key=lambda finding: -finding.suspicion)


def _finding(label: Label, judgement: Judgement, rivals: Sequence[Span], can_judge: bool) -> Finding:
    suspicion = float(f"{judgement.suspicion:.6g}")
    if not can_judge:
        return Finding(label, suspicion, False, "cannot tell", label.spans, False)
    if suspicion < EXPLAINED_FROM:
        return Finding(label, suspicion, False, "looks right", label.spans, False)
    flagged = suspicion >= FLAGGED_FROM
    if 2 * judgement.absent > suspicion:
        return Finding(label, suspicion, flagged, "sentence not in this video", (), False)
    suggested = tuple(
        Span(round(start, 2), min(round(end, 2), label.duration or end)) for start, end in judgement.suggested
    )
    sureness = judgement.sureness * (1 - judgement.absent / suspicion)
    # Of several spans, some are usually right, and a correction would move those too.
    corrected = len(label.spans) == 1 and suspicion >= CORRECTED_FROM and sureness >= SURE_ENOUGH
    contradicts = suspicion >= 0.5 and bool(rivals) and label_iou(suggested, rivals) >= 0.5
    reason = "contradicts another label" if contradicts else boundary_reason(label.spans, suggested)
    return Finding(label, suspicion, flagged, reason, suggested, corrected)


def boundary_reason(spans: Sequence[Span], suggested: Sequence[Span]) -> Reason:
    """The larger fault of the label's longest span against the suggestion that it overlaps most."""
    span = max(spans, key=lambda span: span.length)
    overlaps = iou(np.array(suggested), np.array([span]))
    if overlaps.max() <= 0:
        return "wrong place"
    start_error, end_error = np.subtract(span, suggested[int(overlaps.argmax())])
    if abs(start_error) >= abs(end_error):
        return "starts late" if start_error > 0 else "starts early"
    return "ends late" if end_error > 0 else "ends early"


def records(findings: Sequence[Finding], name_of: Callable[[Label], str | None]) -> list[Record]:
    """Worst first, by the number of bad labels expected. Nobody is blamed for labels that could not be judged."""
    groups: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.reason != "cannot tell":
            groups[name_of(finding.label)].append(finding)
    found = [
        Record(
            name=name,
            labels=len(group),
            flagged=sum(each.flagged for each in group),
            bad_share=fmean(each.suspicion for each in group),
        )
        for name, group in groups.items()
        if name is not None
    ]
    return sorted(found, key=lambda record: -record.bad_share * record.labels)
