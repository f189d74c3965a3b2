"""Decisions about an audit's labels, and the labels that result."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from whenabouts.auditing.results import SUMMARY, Audit, Finding, with_spans
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span, checked_span
from whenabouts.core.storage import StrPath
from whenabouts.labels import limits
from whenabouts.labels.label import Label
from whenabouts.labels.reading import collection_paused
from whenabouts.projects.database import Database
from whenabouts.video.files import file_stamp

DECISIONS = "review.sqlite"
Action = Literal["keep", "accept", "adjust", "drop"]

# `label` is for people: it says what a decision was about, should the audit that it belongs to be lost.
_COLUMNS = "key TEXT NOT NULL, action TEXT NOT NULL, spans TEXT NOT NULL, label TEXT NOT NULL"


class Outdated(WhenaboutsError):
    """The request is about an audit that has since been replaced."""


@dataclass(frozen=True, slots=True)
class Decision:
    id: int
    key: str
    action: Action
    spans: tuple[Span, ...]
    """What the label now is; none if it is dropped."""


class AuditRun:
    """One run's findings, flagged first, with the keys by which decisions know them."""

    @collection_paused()
    def __init__(self, folder: Path, stamp: str) -> None:
        self.stamp = stamp
        self.audit = Audit.load(folder)
        self.findings = sorted(self.audit.findings, key=lambda finding: not finding.flagged)
        self.flagged = sum(finding.flagged for finding in self.findings)
        self.keys = _keys([finding.label for finding in self.findings])
        self.positions = {key: position for position, key in enumerate(self.keys)}
        files = self.audit.summary.video_files
        self.video_ids = {name: f"audit-{_digest(name)}" for name in files}
        self.video_files = {self.video_ids[name]: Path(file) for name, file in files.items()}


class Review:
    """Safe between threads, and beside other servers. It notices when the audit is run again."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._database = Database(self.folder / DECISIONS, "decisions", _COLUMNS)
        self._turn = threading.Lock()
        self._edition = AuditRun(self.folder, self._stamp() or "")

    def edition(self) -> AuditRun:
        with self._turn:
            # While a new audit is being written there is no summary, and the old one still stands.
            if (stamp := self._stamp()) and stamp != self._edition.stamp:
                self._edition = AuditRun(self.folder, stamp)
            return self._edition

    def decisions(self) -> dict[str, Decision]:
        """The last decision on each label, by key, the oldest first. Some labels may have left the audit."""
        rows = self._database.read("SELECT max(id), key, action, spans FROM decisions GROUP BY key ORDER BY 1")
        return {
            key: Decision(id, key, action, tuple(map(Span._make, json.loads(spans)))) for id, key, action, spans in rows
        }

    def decide(
        self, edition: AuditRun, key: str, action: Action, spans: Sequence[tuple[float, float]] | None = None
    ) -> Decision:
        """To adjust, `spans` are the new ones; to accept, they may be the suggestion as it was seen."""
        if key not in edition.positions:
            raise Outdated("that label is not in the audit, which may have been run again; nothing was saved")
        finding = edition.findings[edition.positions[key]]
        decided, label = _spans_after(action, finding, spans), finding.label
        about = {"qid": label.qid, "query": label.query, "vid": label.video, "relevant_windows": label.spans}
        [(id,)] = self._database.write(
            "INSERT INTO decisions (key, action, spans, label) VALUES (?, ?, ?, ?) RETURNING id",
            *(key, action, json.dumps(decided), json.dumps(about)),
        )
        return Decision(id, key, action, decided)

    def undo(self, id: int) -> bool:
        """Any earlier decision on that label stands again."""
        return bool(self._database.write("DELETE FROM decisions WHERE id = ? RETURNING id", id))

    def labels(self, corrections: bool = False) -> list[Label]:
        """All labels as decided, in the user's order. With `corrections`, the undecided get the audit's own."""
        edition, decisions = self.edition(), self.decisions()
        changes: dict[int | str, tuple[Span, ...]] = {}
        for key, finding in zip(edition.keys, edition.findings, strict=True):
            if key in decisions:
                changes[finding.label.qid] = decisions[key].spans
            elif corrections and finding.corrected:
                changes[finding.label.qid] = finding.suggested
        return [
            label if spans == label.spans else with_spans(label, spans)
            for label in edition.audit.labels
            if (spans := changes.get(label.qid, label.spans)) or not label.spans
        ]

    def _stamp(self) -> str | None:
        with suppress(OSError):
            return file_stamp(self.folder / SUMMARY)
        return None


def _spans_after(action: Action, finding: Finding, given: Sequence[tuple[float, float]] | None) -> tuple[Span, ...]:
    match action:
        case "adjust":
            if not given:
                raise WhenaboutsError("to adjust a label, give its new spans")
            duration = finding.label.duration or limits.SECONDS
            return tuple(sorted({checked_span(start, end, duration) for start, end in given}))
        case "accept":
            if given is not None and tuple(given) != finding.suggested:
                raise Outdated("the suggestion has changed, since the audit was run again; nothing was saved")
            if not finding.suggested:
                raise WhenaboutsError("this label has no suggestion to accept; keep, adjust or drop it")
            return finding.suggested
        case _:
            if given is not None:
                raise WhenaboutsError(f"{action} takes no spans; adjust does")
            return finding.label.spans if action == "keep" else ()


def _keys(labels: Sequence[Label]) -> list[str]:
    """A label is known by what it says, since qids shift when a row is added to a table.

    Labels that say the same are told apart by the rest, so that dropping one of two copies never drops the other.
    """
    sayings = [json.dumps([label.video, label.query, label.spans]) for label in labels]
    copies = Counter(sayings)
    return [
        _digest(saying if copies[saying] == 1 else saying + json.dumps([label.qid, label.extra], sort_keys=True))
        for saying, label in zip(sayings, labels, strict=True)
    ]


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()
