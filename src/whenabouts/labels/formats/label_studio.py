"""Label Studio's JSON export: each region is a label."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.spans import Span
from whenabouts.labels import marks, values
from whenabouts.labels.changes import Change, Changes
from whenabouts.labels.editing import Several
from whenabouts.labels.formats.common import REMARK_NAME, SENTENCE_NAME, annotated_by, merge_spans, moved_times
from whenabouts.labels.formats.label_studio_videos import frame_rate, video_address, video_names
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, shown

FIELD = "label_studio"
"""The carried field that holds what it takes to put a label back in its project."""
MODEL = "whenabouts"
_META_BOX = "meta.text"
_WRONG_CHOICE = "wrong"
_TIME_KEYS = "start", "end", "ranges"
_PLACEHOLDER_CLASSES = {"", "event", "moment", "segment", "region", "action", "label", "span", "clip", "speech"}

Result = dict[str, Any]


class _Region(NamedTuple):
    place: str
    annotation: dict[str, Any]
    results: list[Result]


class _Read(NamedTuple):
    """A region before it is known, from all of them, where the project has its sentences."""

    label: Label
    """With the region's class as its query."""
    texts: dict[str, str]
    """What was typed, by box."""


def parse(tasks: list[Any], reading: Reading) -> list[Row]:
    found: list[_Read | Problem] = []
    for number, task in enumerate(tasks, 1):
        try:
            found += _read_task(values.mapping(task, "the task"), number, reading)
        except RowError as error:
            found.append(Problem(_place(task, number), Outcome.ERROR, str(error)))
    regions = [each for each in found if isinstance(each, _Read)]
    names = video_names({region.label.video for region in regions})
    regions = [region for region in regions if not region.label.absent]
    box = _sentence_box(regions)
    if any(region.texts for region in regions):
        log.info("Label Studio's sentences are read from %s", shown(box) if box else "the regions' classes")
    if reading.fps and any(region.label.extra[FIELD]["fps"] != reading.fps for region in regions):
        log.info("tasks that have a frame rate of their own are read at that, not at %s", setting("fps", reading.fps))
    return merge_spans(_label(each, names, box) if isinstance(each, _Read) else each for each in found)


def _place(task: Any, number: int) -> str:
    return f"task {shown(task.get('id', number)) if isinstance(task, dict) else number}"


def _regions(task: dict[str, Any], task_number: int) -> Iterator[_Region]:
    annotations = values.items(task.get("annotations", task.get("completions")), "annotations") or [
        prediction
        for prediction in values.items(task.get("predictions"), "predictions")
        if isinstance(prediction, dict) and prediction.get("model_version") == MODEL  # other models' are no labels
    ]
    annotations = [each for each in annotations if not values.mapping(each, "an annotation").get("was_cancelled")]
    for number, annotation in enumerate(annotations, 1):
        regions: dict[str, list[Result]] = {}
        for index, result in enumerate(values.items(annotation.get("result"), "result")):
            if values.mapping(result, "a result").get("type") != "relation":
                values.mapping(result.get("value"), "a result's value")
                regions.setdefault(str(result.get("id", index)), []).append(result)
        which = f" annotation {shown(annotation.get('id', number))}" if len(annotations) > 1 else ""
        for name, results in regions.items():
            yield _Region(f"{_place(task, task_number)}{which} region {name!r}", annotation, results)


def _read_task(task: dict[str, Any], number: int, reading: Reading) -> Iterator[_Read | Problem]:
    data, regions = values.mapping(task.get("data"), "`data`"), list(_regions(task, number))
    fps = frame_rate(data) or reading.fps
    if not regions:
        yield Problem(_place(task, number), Outcome.LEFT_OUT, "it is not annotated, or was skipped")
    for count, (place, annotation, results) in enumerate(regions, 1):
        spans = next(filter(None, (_spans(result["value"], fps) for result in results)), None)
        qid = f"{task.get('id', number)}-{count}"
        if spans is None and (classes := _choices([it for it in results if _box(it).casefold() == marks.ABSENT])):
            for at, query in enumerate(classes, 1):
                own = f"{place} choice {at}"
                label = Label(
                    f"{qid}-{at}", query, video_address(data), extra=_annotator(annotation), place=own, absent=True
                )
                yield _Read(label, {})
            continue
        if spans is None:
            yield Problem(place, Outcome.LEFT_OUT, f"this {shown(results[0].get('type'))} result has no times")
            continue
        ours = values.mapping(_meta(results[0]).get(MODEL, {}), "`meta`")
        duration = results[0].get("original_length", ours.get("duration"))
        kept = {"id": task.get("id"), "data": data, "fps": fps, "results": results}
        label = Label(
            values.identifier(ours.get("qid", qid), "qid"),
            _joined([result["value"].get(key) for result in results for key in ("timelinelabels", "labels")]),
            video_address(data),
            spans,
            None if duration is None else values.number(duration, "original_length"),
            None if ours.get("group") is None else str(ours["group"]),
            values.mapping(ours.get("extra", {}), "`meta`") | _annotator(annotation) | {FIELD: kept},
            place,
        )
        if _WRONG_CHOICE in map(str.casefold, _choices(results)):
            label = replace(label, spans=(), wrong=spans)
            kept["results"] = [it for it in results if "choices" not in it["value"]]
        meta = next(filter(None, (_meta(result).get("text") for result in results)), None)
        texts = {_META_BOX: meta} if meta else {}
        texts |= {_box(result): result["value"].get("text") for result in results if result.get("type") == "textarea"}
        yield _Read(label, {box: _joined([text]) for box, text in texts.items()})


def _choices(results: list[Result]) -> list[str]:
    chosen = [choice for result in results for choice in values.items(result["value"].get("choices"), "choices")]
    return [values.sentence(choice, "a choice") for choice in chosen]


def _meta(result: Result) -> dict[str, Any]:
    return result["meta"] if isinstance(result.get("meta"), dict) else {}


def _box(result: Result) -> str:
    return str(result.get("from_name") or "textarea")


def _joined(lists: list[Any]) -> str:
    lists = [[texts] if isinstance(texts, str) else values.items(texts, "the text") for texts in lists]
    return " ".join(values.sentence(text, "the sentence") for texts in lists for text in texts).strip()


def _annotator(annotation: dict[str, Any]) -> dict[str, str]:
    """An export gives the user's id, or the whole user."""
    user = annotation.get("completed_by")
    return annotated_by((user.get("email") or user.get("id")) if isinstance(user, dict) else user)


def _spans(value: dict[str, Any], fps: float | None) -> tuple[Span, ...]:
    if "ranges" not in value:
        return (_span(value),) if "start" in value else ()
    if fps is None:
        raise WhenaboutsError(
            f"Label Studio's ranges count frames at a rate that the export lacks; add {setting('fps')} with "
            "the frameRate of the project's <Video> tag (24 if it has none)"
        )
    # Frames count from 1, and the last is included.
    frames = [_span(values.mapping(each, "a range")) for each in values.items(value["ranges"], "ranges")]
    return tuple(Span((first - 1) / fps, last / fps) for first, last in frames)


def frame_range(span: Span, fps: Any) -> dict[str, int]:
    first = round(span.start * fps) + 1
    return {"start": first, "end": max(round(span.end * fps), first)}


def _span(value: dict[str, Any]) -> Span:
    return Span(values.number(value.get("start"), "a start"), values.number(value.get("end"), "an end"))


def _sentence_box(regions: Sequence[_Read]) -> str | None:
    """The box that holds the sentences; None where the classes are the sentences, and what was typed is remarks."""
    filled = Counter(box for region in regions for box in region.texts)
    classes = {region.label.query.casefold() for region in regions}

    def holds_sentences(box: str) -> bool:
        is_usual = 2 * filled[box] > len(regions) and not REMARK_NAME.search(box)
        return is_usual or bool(SENTENCE_NAME.search(box)) or classes <= _PLACEHOLDER_CLASSES

    def likelihood(box: str) -> tuple[bool, bool, int, bool]:
        return bool(SENTENCE_NAME.search(box)), not REMARK_NAME.search(box), filled[box], box != _META_BOX

    return max(filter(holds_sentences, filled), key=likelihood, default=None)


def _label(region: _Read, video_names: dict[str, str], box: str | None) -> Label:
    if region.label.absent:
        return replace(region.label, video=video_names[region.label.video])
    label, kept = region.label, region.label.extra[FIELD]
    remarks = {"remark" if name == _META_BOX else name: text for name, text in region.texts.items() if name != box}
    return replace(
        label,
        # Where the project has a box for sentences, a region's class is no stand-in for one that was left empty.
        query=region.texts.get(box, "") if box else label.query,
        video=video_names[label.video],
        extra={**label.extra, **remarks, FIELD: kept | {"results": [_emptied(each, box) for each in kept["results"]]}},
    )


def _emptied(result: Result, box: str | None) -> Result:
    """A result without its times and sentence, which are the label's to change."""
    own = (*_TIME_KEYS, "text") if _box(result) == box else _TIME_KEYS
    emptied: Result = {key: result[key] for key in ("from_name", "to_name", "type") if key in result}
    emptied["value"] = {key: None if key in own else item for key, item in result["value"].items()}
    if text := _meta(result).get("text"):
        emptied["meta"] = {"text": None if box == _META_BOX else text}
    return emptied


def edit(tasks: list[Any], reading: Reading, changes: Changes) -> None:
    for number, task in enumerate(tasks, 1):
        fps = frame_rate(task["data"]) or reading.fps
        for place, annotation, results in list(_regions(task, number)):
            if not (change := changes.get(place)) or not change.moves:
                continue
            gone = results[0].get("id") if change.drops else None
            for index, result in enumerate(annotation["result"]):
                if any(result is own for own in results):
                    annotation["result"][index] = Several(_moved(result, change, fps, results))
                elif gone and isinstance(result, dict) and gone in (result.get("from_id"), result.get("to_id")):
                    annotation["result"][index] = Several([])


def _moved(result: Result, change: Change, fps: float | None, region: list[Result]) -> list[Result]:
    """A region in frames holds several ranges. One in seconds is repeated for each, under new ids."""
    value = result["value"]
    if any("ranges" in each["value"] for each in region):
        ranges = {"ranges": [frame_range(span, fps) for span in change.after]} if "ranges" in value else {}
        return [result | {"value": value | ranges}] if change.after else []
    copies = []
    for copy, span in enumerate(change.after):
        times = moved_times((value["start"], value["end"]), change.before[0], span) if "start" in value else ()
        name = {"id": f"{result['id']}-{copy + 1}"} if copy and "id" in result else {}
        copies.append(result | name | {"value": value | dict(zip(("start", "end"), times, strict=False))})
    return copies
