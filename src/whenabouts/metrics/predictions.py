"""The predictions file: JSON Lines as in QVHighlights."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import ScoredSpan
from whenabouts.core.storage import StrPath
from whenabouts.labels import values
from whenabouts.labels.problems import RowError, shown
from whenabouts.labels.textfiles import numbered_lines, parse_json_object, write_json_lines


@dataclass(frozen=True, slots=True)
class Prediction:
    """A model's answer to one label's query."""

    qid: int | str
    """The label's."""
    query: str
    """The sentence."""
    video: str
    """The video's name, as the labels give it."""
    moments: Sequence[ScoredSpan]
    """Best first."""
    relevance: Sequence[float] | None = None
    """One score for each two-second clip."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The user's other fields, carried along unchanged."""


def write(predictions: Iterable[Prediction], path: StrPath) -> None:
    write_json_lines(map(_to_record, predictions), Path(path))


def read(path: StrPath, encoding: str | None = None) -> list[Prediction]:
    predictions: dict[str, Prediction] = {}
    for place, line in numbered_lines(Path(path), encoding):
        try:
            prediction = _from_record(parse_json_object(line))
            if predictions.setdefault(str(prediction.qid), prediction) is not prediction:
                raise RowError(f"qid {shown(prediction.qid)} is a duplicate; keep one prediction for each query")
        except RowError as error:
            raise WhenaboutsError(f"{path}, {place}: {error}") from error
    return list(predictions.values())


def is_as_written(path: Path) -> bool:
    """Whether a file is, to the last space and digit, what `write` makes of its predictions and their curves."""
    try:
        found = read(path)
    except WhenaboutsError:
        return False
    again = "".join(json.dumps(_to_record(prediction)) + "\n" for prediction in found)
    return all(prediction.relevance for prediction in found) and again.encode() == path.read_bytes()


def _to_record(prediction: Prediction) -> dict[str, Any]:
    record: dict[str, Any] = {
        "qid": prediction.qid,
        "query": prediction.query,
        "vid": prediction.video,
        "pred_relevant_windows": [
            [round(float(start), 3), round(float(end), 3), float(f"{score:.6g}")]
            for start, end, score in prediction.moments
        ],
    }
    if prediction.relevance is not None:
        record["pred_saliency_scores"] = [float(f"{score:.6g}") for score in prediction.relevance]
    return record | {key: value for key, value in prediction.extra.items() if key not in record}


def _from_record(record: dict[str, Any]) -> Prediction:
    if "pred_relevant_windows" not in record and "pred_saliency_scores" not in record:
        raise RowError("there is no `pred_relevant_windows`; give the labels first and the predictions second")
    windows = values.items(record.pop("pred_relevant_windows", None), "pred_relevant_windows")
    relevance = values.items(record.pop("pred_saliency_scores", None), "pred_saliency_scores")
    if not all(type(window) is list and len(window) == 3 for window in windows) or not _finite(map(sum, windows)):
        raise RowError("`pred_relevant_windows` must be a list of [start, end, score], all finite numbers")
    if any(end < start for start, end, _ in windows):
        raise RowError("a predicted window ends before it starts")
    if not _finite(relevance):
        raise RowError("`pred_saliency_scores` must be a list of finite numbers")
    return Prediction(
        values.identifier(record.pop("qid", None), "qid"),
        values.sentence(record.pop("query", None), "query"),
        str(values.identifier(record.pop("vid", ""), "vid")),
        list(map(ScoredSpan._make, windows)),
        relevance or None,
        record,
    )


def _finite(numbers: Iterable[Any]) -> bool:
    try:
        return math.isfinite(sum(numbers))
    except (TypeError, OverflowError):
        return False
