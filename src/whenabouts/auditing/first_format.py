"""Audits of format version 1, which hold the labels only as corrected, and their first spans among the findings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from whenabouts import labels
from whenabouts.auditing.given import spans_from
from whenabouts.core.console import log
from whenabouts.labels.changes import ORIGINAL_WINDOWS
from whenabouts.labels.label import Label


def labels_of(corrected_file: Path, records: list[dict[str, Any]]) -> list[Label]:
    """The uncorrected labels, from `corrected.jsonl` and the records of `audit.jsonl`."""
    if corrected_file.exists():
        corrected = {record["qid"]: record for record in records if record["corrected"]}
        read = [replace(label, place="") for label in labels.read(corrected_file)]  # not the user's own lines
        return [_restored(label, corrected[label.qid]) if label.qid in corrected else label for label in read]
    log.warning("%s is missing, so exports hold only the judged labels, without your own columns", corrected_file)
    in_order = sorted(records, key=lambda record: (isinstance(record["qid"], str), record["qid"]))
    return [Label(it["qid"], it["query"], it["vid"], spans_from(it["relevant_windows"])) for it in in_order]


def _restored(label: Label, record: dict[str, Any]) -> Label:
    extra = {
        key: value
        for key, value in label.extra.items()
        if (key, value) != (ORIGINAL_WINDOWS, record["relevant_windows"])
    }
    return replace(label, spans=spans_from(record["relevant_windows"]), extra=extra)
