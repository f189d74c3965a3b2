"""One run of an audit, with the keys by which decisions know its labels."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from whenabouts.auditing.results import Audit, Moves
from whenabouts.labels.label import Label, sentence_of
from whenabouts.labels.reading import collection_paused
from whenabouts.labels.shifting import shifted

_SAME_TIME_WITHIN = 0.051  # a file may hold its times in frames or tenths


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

    @cached_property
    def _namesakes(self) -> dict[tuple[str, str], list[int]]:
        """The positions of the labels of each sentence in each video."""
        positions = defaultdict(list)
        for position, finding in enumerate(self.findings):
            positions[finding.label.video, finding.label.sentence].append(position)
        return dict(positions)

    @cached_property
    def corrections(self) -> Moves:
        """The audit's confident ones; or, where the labels share a lag, the shift that cures it."""
        if (by := self.audit.summary.shift_by) is None:
            return self.audit.corrections
        labels = [finding.label for finding in self.findings]
        return {label.qid: tuple(shifted(span, by, label.duration) for span in label.spans) for label in labels}

    @cached_property
    def row_numbers(self) -> dict[int | str, int]:
        """By qid, counting from 1 in the user's order."""
        return {label.qid: number for number, label in enumerate(self.audit.given.labels, 1)}

    def rivals_of(self, position: int) -> list[Label]:
        """The other labels of the same sentence in the same video."""
        label = self.findings[position].label
        return [self.findings[at].label for at in self._namesakes[label.video, label.sentence] if at != position]

    def key_saying(self, video: str, query: str, spans: Sequence[tuple[float, float]]) -> str | None:
        positions = self._namesakes.get((video, sentence_of(query)), [])
        return next((self.keys[at] for at in positions if is_same_spans(self.findings[at].label.spans, spans)), None)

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


def is_same_spans(first: Sequence[tuple[float, float]], second: Sequence[tuple[float, float]]) -> bool:
    times = [[time for span in sorted(map(tuple, spans)) for time in span] for spans in (first, second)]
    return len(first) == len(second) and all(abs(a - b) < _SAME_TIME_WITHIN for a, b in zip(*times, strict=True))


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
