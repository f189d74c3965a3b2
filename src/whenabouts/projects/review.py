"""Decisions about an audit's labels, and the labels that result."""

import hashlib
import json
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from whenabouts.auditing.results import SUMMARY, Audit, Finding, Moves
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

# `label` says what a decision was about: for people, should its audit be lost, and to find its row in a later audit.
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

    @cached_property
    def _copies(self) -> dict[str, list[str]]:
        """The keys of the labels with the same content, in the user's order."""
        keys = {finding.label.qid: key for finding, key in zip(self.findings, self.keys, strict=True)}
        copies = defaultdict(list)
        for label in self.audit.labels:
            if label.qid in keys:
                copies[_content(label)].append(keys[label.qid])
        return dict(copies)

    def row_of(self, key: str) -> dict[str, Any]:
        """How to find a label's row again when rows have been added, removed or sorted."""
        content = _content(self.findings[self.positions[key]].label)
        return {"content": content, "copy": self._copies[content].index(key), "copies": len(self._copies[content])}

    def key_now(self, key: str, row: dict[str, Any] | None) -> str | None:
        """The key that a decision's label has in this run, if it is still there."""
        label = self.findings[self.positions[key]].label if key in self.positions else None
        if label and (row is None or key == _digest(_saying(label))):
            return key
        copies = self._copies.get(row["content"], []) if row else []
        # With fewer copies than there were, nothing tells which of them has gone.
        return copies[row["copy"]] if row and len(copies) >= row["copies"] else None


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

    def decisions(self, edition: AuditRun | None = None) -> dict[str, Decision]:
        """The last decision on each label, by key, the oldest first. Some labels may have left the audit."""
        edition, decisions = edition or self.edition(), dict[str, Decision]()
        for id, stored_key, action, spans, row in self._database.read(
            "SELECT max(id), key, action, spans, json_extract(label, '$.row') FROM decisions GROUP BY 2, 5 ORDER BY 1"
        ):
            key = edition.key_now(stored_key, row and json.loads(row)) or f"stray {stored_key}"
            decisions.pop(key, None)
            decisions[key] = Decision(id, key, action, tuple(map(Span._make, json.loads(spans))))
        return decisions

    def decide(
        self, edition: AuditRun, key: str, action: Action, spans: Sequence[tuple[float, float]] | None = None
    ) -> Decision:
        """To adjust, `spans` are the new ones; to accept, they may be the suggestion as it was seen."""
        if key not in edition.positions:
            raise Outdated("that label is not in the audit, which may have been run again; nothing was saved")
        finding = edition.findings[edition.positions[key]]
        decided, label = _spans_after(action, finding, spans), finding.label
        about: dict[str, Any] = {
            "qid": label.qid,
            "query": label.query,
            "vid": label.video,
            "relevant_windows": label.spans,
        }
        about |= {"place": label.places, "row": edition.row_of(key)}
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
        edition = self.edition()
        return edition.audit.moved(self._moves(edition, corrections))

    def hand_back(self, out: Path, corrections: bool = False) -> None:
        """Write the same as the user's own file, or folder, in which nothing else has changed."""
        edition = self.edition()
        edition.audit.hand_back(self._moves(edition, corrections), out)

    def _moves(self, edition: AuditRun, corrections: bool) -> Moves:
        moves = dict(edition.audit.corrections) if corrections else {}
        for key, decision in self.decisions(edition).items():
            if key in edition.positions:
                moves[edition.findings[edition.positions[key]].label.qid] = decision.spans
        return moves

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
    sayings = list(map(_saying, labels))
    copies = Counter(sayings)
    return [
        _digest(saying if copies[saying] == 1 else saying + json.dumps([label.qid, label.extra], sort_keys=True))
        for saying, label in zip(sayings, labels, strict=True)
    ]


def _saying(label: Label) -> str:
    return json.dumps([label.video, label.query, label.spans])


def _content(label: Label) -> str:
    """Stands for all that a label's row holds, less a number that may be only its position."""
    name = label.qid if isinstance(label.qid, str) else None
    return _digest(_saying(label) + json.dumps([name, label.extra], sort_keys=True))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()
