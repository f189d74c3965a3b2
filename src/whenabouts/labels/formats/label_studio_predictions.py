"""Labels as predictions for Label Studio: for the tasks that they came from, or as new tasks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span
from whenabouts.labels.formats.common import write_json
from whenabouts.labels.formats.label_studio import FIELD, MODEL, Result, frame_range
from whenabouts.labels.label import Label

_NO_TIMES = {"start": None, "end": None}
_NEW_REGION = [
    {"from_name": "label", "to_name": "audio", "type": "labels", "value": {**_NO_TIMES, "labels": ["moment"]}},
    {"from_name": "sentence", "to_name": "audio", "type": "textarea", "value": {**_NO_TIMES, "text": None}},
]


def write(labels: Sequence[Label], path: Path) -> None:
    tasks: dict[tuple[str, str], dict[str, Any]] = {}
    for number, label in enumerate(labels):
        try:
            kept = label.extra.get(FIELD) or {"data": {"video": label.video}, "results": _NEW_REGION}
            task = tasks.setdefault(
                (label.video, str(kept.get("id"))),
                ({} if kept.get("id") is None else {"id": kept["id"]})
                | {"data": kept["data"], "predictions": [{"model_version": MODEL, "result": []}]},
            )
            for index, span in enumerate(label.spans):
                task["predictions"][0]["result"] += [
                    _filled(result, f"w{number}-{index}", label, span, kept.get("fps")) for result in kept["results"]
                ]
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise WhenaboutsError(f"qid {label.qid!r}: its `{FIELD}` field is damaged; remove it") from error
    # The Import button reads `data` and `predictions`, and always makes new tasks. The API that adds predictions to
    # the tasks that are there reads `task`, `model_version` and `result`.
    items = [task | {"task": task["id"], **task["predictions"][0]} if "id" in task else task for task in tasks.values()]
    write_json(items, path)


def _filled(result: Result, region: str, label: Label, span: Span, fps: Any) -> Result:
    value = dict(result["value"])
    if "ranges" in value:
        value["ranges"] = [frame_range(span, fps)]
    if "start" in value:
        value |= {"start": span.start, "end": span.end}
    meta = dict(result.get("meta", {}))
    for holder in value, meta:
        if holder.get("text", "") is None:
            holder["text"] = [label.query]
    extra = {key: item for key, item in label.extra.items() if key != FIELD}
    ours = {"qid": label.qid, "duration": label.duration, "group": label.group, "extra": extra}
    return {"id": region, **result, "value": value, "meta": meta | {MODEL: ours}}
