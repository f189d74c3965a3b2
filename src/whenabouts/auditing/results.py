"""What an audit found, and its folder."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile

from pydantic import BaseModel

from whenabouts import labels
from whenabouts.auditing import first_format
from whenabouts.auditing import given as given_labels
from whenabouts.auditing.given import Given, spans_from
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.core.storage import StrPath, check_format_version, write_text
from whenabouts.labels.changes import ORIGINAL_WINDOWS, Change, changed, row_changes
from whenabouts.labels.formats.folder import FINDINGS, HANDED_BACK, label_files
from whenabouts.labels.label import Label
from whenabouts.labels.textfiles import write_json_lines

FORMAT_VERSION = 2
SUMMARY, CORRECTED, REPORT, GIVEN = "summary.json", f"{HANDED_BACK}.jsonl", "report.html", "given.zip"
_SECONDS_TO_COPY = 0.25  # a copy of the folder dates its files in any order

Moves = Mapping[int | str, tuple[Span, ...]]
"""The new spans of some labels, by qid. A label with none is dropped."""
Reason = Literal[
    "starts early",
    "starts late",
    "ends early",
    "ends late",
    "wrong place",
    "sentence not in this video",
    "contradicts another label",
    "looks right",
    "cannot tell",
]


@dataclass(frozen=True, slots=True)
class Finding:
    """The verdict on one label."""

    label: Label
    """As the user gave it, clipped to its video."""
    suspicion: float
    """The chance that the label overlaps the truth by less than half. Where the audit cannot tell, only an order."""
    flagged: bool
    """Whether it is suspect enough to be looked at."""
    reason: Reason
    """What seems wrong with it."""
    suggested: tuple[Span, ...]
    """Empty where the sentence seems not to be in the video."""
    corrected: bool
    """Whether the suggestion is sure enough to replace the label in the corrected files."""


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
    bad_share: float | None
    """Estimated, in 0..1. None where the audit cannot tell: it is `too_weak`, or the labels need a shift first."""
    lag_share: float
    lag_seconds: float
    """That share of the labels run late by about this much (early if negative); both 0 with no systematic lag."""
    shift_by: float | None = None
    """Where most labels share the lag: the seconds to add to each, as `labels.shift` takes them."""
    judges_recall: float
    blind_recall: float
    """Held-out R1@0.5 against the labels as given, of the networks and of the best guess that sees nothing."""
    too_weak: bool
    """The networks hardly beat that guess, so nothing is flagged."""
    worst_videos: list[Record]
    labellers: list[Record]
    video_files: dict[str, str]
    """Absolute paths by the labels' video names; empty where only features were given."""

    @property
    def can_judge(self) -> bool:
        return self.bad_share is not None and not self.too_weak and self.shift_by is None

    def sentences(self) -> list[str]:
        """The summary in words, for the terminal and the pages alike."""
        return [self.outcome(), *self.partial_lag(), self._grounds()]

    def outcome(self) -> str:
        if self.shift_by is not None:
            return f"The {self.labels:,} labels share a lag: they {self._lag()}."
        if not self.can_judge:
            return f"This audit cannot tell which of the {self.labels:,} labels are wrong, or how many."
        return (
            f"About {self.bad_share:.0%} of {self.labels:,} labels look wrong. "
            f"{self.flagged:,} are flagged, and {self.corrected:,} of those are corrected."
        )

    def partial_lag(self) -> list[str]:
        """A sentence if some labels have a lag, but too few for that to be the outcome."""
        return [f"About {self.lag_share:.0%} of the labels {self._lag()}."] if self.lag_share and self.can_judge else []

    def _lag(self) -> str:
        return f"run {'late' if self.lag_seconds > 0 else 'early'}, by about {abs(self.lag_seconds):.1f} s"

    def _grounds(self) -> str:
        scores = f"R1@0.5 {self.judges_recall:.1f}, against {self.blind_recall:.1f} for a blind guess"
        if self.shift_by is not None:
            return (
                "That hides any other fault, so none is flagged or corrected. "
                f"Move them all by {self.shift_by:+g} s with `labels shift`, and audit the result."
            )
        if not self.can_judge:
            return (
                f"The networks are too weak to judge them ({scores}): the features do not show what the sentences "
                "describe, or the labels are too few or nearly all wrong."
            )
        return f"On videos that they never saw, the judging networks reach {scores}."


@dataclass(frozen=True)
class Audit:
    """What `audit` found."""

    summary: Summary
    """How the labels fared as a whole, and by video and labeller."""
    findings: list[Finding]
    """One for each label with spans, most suspect first."""
    labels: list[Label] = field(repr=False)
    """The usable ones, uncorrected and in the user's order, those without spans too."""
    given: Given = field(repr=False)
    """Every row that the user gave, with a copy of their file."""
    events: list[Label] = field(default_factory=list, repr=False)
    """For complete labels: the events that seem missed or under the wrong class. `events.csv` keeps them."""

    @property
    def corrections(self) -> Moves:
        return {finding.label.qid: finding.suggested for finding in self.findings if finding.corrected}

    @property
    def corrected_name(self) -> str:
        """The name, in the audit's folder, of the user's own file with the corrections made."""
        return _corrected_name(self.given.file.suffix) if self.given.file else CORRECTED

    def corrected(self) -> list[Label]:
        """Make the confident corrections.

        Returns:
            Every label that was given, in its order, the unusable too.
        """
        return self.moved(self.corrections)

    def moved(self, moves: Moves) -> list[Label]:
        return [new for label, changes in self._changes(moves) if (new := changed(label, changes))]

    def hand_back(self, moves: Moves, out: Path, with_findings: bool = False) -> None:
        """Write the user's own file with `moves` made. `with_findings` adds the suspicions and reasons to a table."""
        if self.given.file is None:
            raise WhenaboutsError("this audit holds no copy of a label file; run `audit` on the file again")
        findings = {it.label.qid: it for it in self.findings if with_findings and it.reason != "cannot tell"}
        unjudged = {problem.place for problem in self.given.unjudged}
        by_place = {}
        for label, changes in self._changes(moves):
            for row, change in zip(label.rows, changes, strict=True):
                columns: dict[str, str | float] = {}
                if (finding := findings.get(label.qid)) and row.place not in unjudged:
                    columns = {"audit_suspicion": round(finding.suspicion, 3), "audit_reason": finding.reason}
                if change.moves and change.after and ORIGINAL_WINDOWS not in row.extra:
                    columns[ORIGINAL_WINDOWS] = json.dumps(change.before)
                if change.moves or columns:
                    by_place[row.place] = replace(change, columns=columns)
        self.given.file.hand_back(by_place, out)

    def _changes(self, moves: Moves) -> Iterator[tuple[Label, list[Change]]]:
        seen = {label.qid: label.spans for label in self.labels}
        for label in self.given.labels:
            if label.qid in moves:
                yield label, row_changes(label, seen[label.qid], moves[label.qid])
            else:
                yield label, [Change(row.spans, row.spans) for row in label.rows]

    def save(self, folder: Path) -> None:
        """The summary goes last: a folder that has it can be reviewed."""
        (folder / SUMMARY).unlink(missing_ok=True)
        write_json_lines(map(_to_record, self.findings), folder / FINDINGS)
        given_labels.save(self.given, self.labels, folder / GIVEN)
        try:
            if self.given.file is None or self.corrected_name != CORRECTED:
                labels.write(self.corrected(), folder / CORRECTED, overwrite=True)
            if self.given.file:
                self.hand_back(self.corrections, folder / self.corrected_name, with_findings=True)
        finally:  # a file that cannot be written back must not cost the audit
            summary = self.summary.model_copy(update={"format_version": FORMAT_VERSION})
            write_text(folder / SUMMARY, summary.model_dump_json(indent=2) + "\n")

    @staticmethod
    def load(path: StrPath) -> "Audit":
        """Open a finished audit.

        Args:
            path: The folder that `audit` wrote.

        Returns:
            The audit, as that call returned it.

        Raises:
            WhenaboutsError: The folder is no audit, or is damaged or newer.
        """
        folder = Path(path)
        if not (folder / SUMMARY).is_file():
            raise WhenaboutsError(
                f"{folder} is not an audit: it has no {SUMMARY}; give the {setting('out')} of a finished `audit`"
            )
        try:
            stored = json.loads((folder / SUMMARY).read_bytes())
            check_format_version(stored.get("format_version"), FORMAT_VERSION, f"the audit in {folder}")
            records = [json.loads(line) for line in (folder / FINDINGS).read_bytes().splitlines()]
            if stored["format_version"] == 1:
                usable = first_format.labels_of(folder / CORRECTED, records)
                given = Given(usable)
            else:
                given, usable = given_labels.load(folder / GIVEN)
            by_qid = {label.qid: label for label in usable}
            findings = [_from_record(record, by_qid[record["qid"]]) for record in records]
            return Audit(Summary.model_validate(stored), findings, usable, given)
        except FileNotFoundError as error:
            raise WhenaboutsError(f"{error.filename} is missing; put it back, or run `audit` again") from error
        except (ValueError, KeyError, TypeError, AttributeError, BadZipFile) as error:
            raise WhenaboutsError(f"the audit in {folder} is damaged; run `audit` again") from error


def file_names(label_file: Path | None = None) -> list[str]:
    """All that an audit of these labels writes in its folder."""
    own = [_corrected_name(label_file.suffix)] if label_file else []
    if label_file and label_file.is_dir():
        own = [f"{HANDED_BACK}/{file}" for file in label_files(label_file)]
    return list(dict.fromkeys([FINDINGS, SUMMARY, REPORT, GIVEN, CORRECTED, *own]))


def is_as_audited(path: Path) -> bool:
    """Whether a file is one that every audit writes, and is no newer than the summary beside it."""
    summary = path.with_name(SUMMARY)
    try:
        Summary.model_validate_json(summary.read_bytes())
    except (OSError, ValueError):
        return False
    return path.name in file_names() and path.stat().st_mtime <= summary.stat().st_mtime + _SECONDS_TO_COPY


def _corrected_name(suffix: str) -> str:
    return CORRECTED if suffix.lower() == ".jsonl" else HANDED_BACK + suffix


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
        "place": finding.label.places,
    }


def _from_record(record: dict[str, Any], label: Label) -> Finding:
    suggested = spans_from(record["suggested_windows"])
    return Finding(label, record["suspicion"], record["flagged"], record["reason"], suggested, record["corrected"])
