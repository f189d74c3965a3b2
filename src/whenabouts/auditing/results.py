"""What an audit found, and its folder."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from whenabouts import labels
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.core.storage import StrPath, check_format_version, write_text
from whenabouts.labels.label import Label
from whenabouts.labels.textfiles import write_json_lines

FORMAT_VERSION = 1
FINDINGS, SUMMARY, CORRECTED, REPORT = "audit.jsonl", "summary.json", "corrected.jsonl", "report.html"
ORIGINAL_WINDOWS = "original_windows"

Reason = Literal[
    "starts early",
    "starts late",
    "ends early",
    "ends late",
    "wrong place",
    "sentence not in this video",
    "contradicts another label",
    "looks right",
]


@dataclass(frozen=True, slots=True)
class Finding:
    label: Label
    """As the user gave it, clipped to its video."""
    suspicion: float
    """The chance that the label overlaps the truth by less than half."""
    flagged: bool
    reason: Reason
    suggested: tuple[Span, ...]
    """Empty where the sentence seems not to be in the video."""
    corrected: bool
    """Whether the suggestion is sure enough to replace the label in `corrected.jsonl`."""


class Record(BaseModel):
    """How one video's, or one labeller's, labels fared."""

    name: str
    labels: int
    flagged: int
    bad_share: float


class Summary(BaseModel):
    format_version: int = FORMAT_VERSION
    labels: int
    flagged: int
    corrected: int
    bad_share: float
    """Estimated, in 0..1."""
    lag_share: float
    lag_seconds: float
    """That share of the labels run late by about this much (early if negative); both 0 with no systematic lag."""
    judges_recall: float
    blind_recall: float
    """Held-out R1@0.5 against the labels as given, of the networks and of the blind baseline."""
    too_weak: bool
    """The networks hardly beat the blind baseline, so little is flagged."""
    worst_videos: list[Record]
    labellers: list[Record]
    video_files: dict[str, str]
    """Absolute paths by the labels' video names; empty where only features were given."""

    def sentences(self) -> list[str]:
        """The summary in words, for the terminal and the pages alike."""
        said = [
            f"About {self.bad_share:.0%} of {self.labels:,} labels look wrong. "
            f"{self.flagged:,} are flagged, and {self.corrected:,} of those are corrected."
        ]
        if self.lag_share:
            direction = "late" if self.lag_seconds > 0 else "early"
            said.append(
                f"About {self.lag_share:.0%} of the labels run {direction}, by some {abs(self.lag_seconds):.1f} s."
            )
        scores = f"R1@0.5 {self.judges_recall:.1f}, against {self.blind_recall:.1f} for a blind guess"
        if self.too_weak:
            return [*said, f"These features are too weak to judge the labels ({scores}), so little is flagged."]
        return [*said, f"On videos that they never saw, the judging networks reach {scores}."]


@dataclass(frozen=True)
class Audit:
    summary: Summary
    findings: list[Finding]
    """One for each label with spans, most suspect first."""
    labels: list[Label] = field(repr=False)
    """All of them, uncorrected and in the user's order, those without spans too."""

    def corrected(self) -> list[Label]:
        fixes = {finding.label.qid: finding.suggested for finding in self.findings if finding.corrected}
        return [with_spans(label, fixes[label.qid]) if label.qid in fixes else label for label in self.labels]

    def save(self, folder: Path) -> None:
        """The summary goes last: a folder that has it is whole."""
        (folder / SUMMARY).unlink(missing_ok=True)
        write_json_lines(map(_to_record, self.findings), folder / FINDINGS)
        labels.write(self.corrected(), folder / CORRECTED)
        write_text(folder / SUMMARY, self.summary.model_dump_json(indent=2) + "\n")

    @staticmethod
    def load(path: StrPath) -> "Audit":
        folder = Path(path)
        if not (folder / SUMMARY).is_file():
            raise WhenaboutsError(
                f"{folder} is not an audit: it has no {SUMMARY}; give the {setting('out')} of a finished `audit`"
            )
        try:
            stored = json.loads((folder / SUMMARY).read_bytes())
            check_format_version(stored.get("format_version"), FORMAT_VERSION, f"the audit in {folder}")
            records = [json.loads(line) for line in (folder / FINDINGS).read_bytes().splitlines()]
            judged = {record["qid"]: record for record in records}
            originals = [
                _restored(label, judged[label.qid]) if label.qid in judged and judged[label.qid]["corrected"] else label
                for label in labels.read(folder / CORRECTED)
            ]
            by_qid = {label.qid: label for label in originals}
            findings = [_from_record(record, by_qid[record["qid"]]) for record in records]
            return Audit(Summary.model_validate(stored), findings, originals)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise WhenaboutsError(f"the audit in {folder} is damaged; run `audit` again") from error


def with_spans(label: Label, spans: tuple[Span, ...]) -> Label:
    """The label moved to `spans`, remembering where a person first put it."""
    return replace(label, spans=spans, extra={ORIGINAL_WINDOWS: [list(span) for span in label.spans], **label.extra})


def _restored(label: Label, record: dict[str, Any]) -> Label:
    extra = {
        key: value
        for key, value in label.extra.items()
        if (key, value) != (ORIGINAL_WINDOWS, record["relevant_windows"])
    }
    return replace(label, spans=tuple(map(Span._make, record["relevant_windows"])), extra=extra)


def _to_record(finding: Finding) -> dict[str, Any]:
    return {
        "qid": finding.label.qid,
        "suspicion": finding.suspicion,
        "flagged": finding.flagged,
        "reason": finding.reason,
        "suggested_windows": finding.suggested,
        "corrected": finding.corrected,
        "query": finding.label.query,
        "vid": finding.label.video,
        "relevant_windows": finding.label.spans,
    }


def _from_record(record: dict[str, Any], label: Label) -> Finding:
    suggested = tuple(map(Span._make, record["suggested_windows"]))
    return Finding(label, record["suspicion"], record["flagged"], record["reason"], suggested, record["corrected"])
