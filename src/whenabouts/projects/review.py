"""Decisions about an audit's labels, and the labels that result."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from whenabouts.auditing.results import SUMMARY, Finding, Moves
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span, checked_span
from whenabouts.core.storage import StrPath
from whenabouts.labels import limits
from whenabouts.labels.label import Label
from whenabouts.projects.audit_run import AuditRun
from whenabouts.projects.database import ID_AND_TIME, Database, Outdated
from whenabouts.video.files import file_stamp

DECISIONS = "review.sqlite"
Action = Literal["keep", "accept", "adjust", "drop"]

# `label` says what a decision was about: for people, should its audit be lost, and to find its row in a later audit.
_COLUMNS = "key TEXT NOT NULL, action TEXT NOT NULL, spans TEXT NOT NULL, label TEXT NOT NULL"
_VERSIONS = [[f"CREATE TABLE decisions ({ID_AND_TIME}, {_COLUMNS})"]]


@dataclass(frozen=True, slots=True)
class Decision:
    id: int
    key: str
    action: Action
    spans: tuple[Span, ...]
    """What the label now is; none if it is dropped."""


class Review:
    """Safe between threads, and beside other servers. It notices when the audit is run again."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._database = Database(self.folder / DECISIONS, "decisions", _VERSIONS)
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
        for id, stored_key, action, stored_spans, label in self._database.read(
            "SELECT max(id), key, action, spans, label FROM decisions "
            "GROUP BY key, json_extract(label, '$.row') ORDER BY 1"
        ):
            about, spans = json.loads(label), tuple(map(Span._make, json.loads(stored_spans)))
            key = edition.key_now(stored_key, about.get("row"))
            if (
                key is None
                and "vid" in about
                and not edition.key_saying(about["vid"], about["query"], about["relevant_windows"])
            ):
                # The file that was audited again may have had the decision made in it.
                if action == "drop":
                    continue
                key = edition.key_saying(about["vid"], about["query"], spans)
            key = key or f"stray {stored_key}"
            decisions.pop(key, None)
            decisions[key] = Decision(id, key, action, spans)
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

    def revision(self) -> str:
        """Differs after any decision or undo, and once the audit has been run again."""
        return f"{self.edition().stamp} {self._database.read('SELECT count(*), max(id) FROM decisions')}"

    def undo(self, id: int) -> bool:
        """Any earlier decision on that label stands again."""
        return bool(self._database.write("DELETE FROM decisions WHERE id = ? RETURNING id", id))

    def labels(self, corrections: bool = False) -> list[Label]:
        """All labels as decided, in the user's order. With `corrections`, the undecided get the audit's own."""
        edition = self.edition()
        return edition.audit.moved(self.moves(edition, corrections))

    def hand_back(self, out: Path, corrections: bool = False) -> None:
        """Write the same as the user's own file, or folder, in which nothing else has changed."""
        edition = self.edition()
        edition.audit.hand_back(self.moves(edition, corrections), out)

    def moves(self, edition: AuditRun, corrections: bool) -> Moves:
        moves = dict(edition.corrections) if corrections else {}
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
