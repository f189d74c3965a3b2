"""ActivityNet Captions and its kin: `{video: {duration, timestamps, sentences}}`. TACoS counts frames instead."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from whenabouts.labels import marks, values
from whenabouts.labels.changes import Changes
from whenabouts.labels.editing import Several
from whenabouts.labels.formats.common import by_video, in_seconds, merge_spans, moved_times, rate_of, write_json
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, attempt, shown

_OWN = {
    "timestamps",
    "sentences",
    "qids",
    "duration",
    "video_duration",
    "fps",
    "num_frames",
    "group",
    marks.ABSENT,
    marks.WRONG,
}


def parse(document: dict[str, Any], reading: Reading) -> list[Row]:
    rows: list[Row] = []
    for video, entry in document.items():
        try:
            rows += _video_rows(video, values.mapping(entry, "the entry"), len(rows), reading)
        except RowError as error:
            rows.append(Problem(f"video {shown(video)}", Outcome.ERROR, str(error)))
    return merge_spans(rows)


def _video_rows(video: str, entry: dict[str, Any], first_qid: int, reading: Reading) -> Iterator[Row]:
    if "sentences" not in entry:
        raise RowError("the entry needs `sentences` and `timestamps`, as in ActivityNet Captions")
    sentences = values.items(entry["sentences"], "sentences")
    times = values.items(entry.get("timestamps", [None] * len(sentences)), "timestamps")
    qids = values.items(entry.get("qids"), "qids") or range(first_qid, first_qid + len(sentences))
    if not len(times) == len(qids) == len(sentences):
        raise RowError(f"there are {len(sentences)} sentences but {len(times)} timestamps (and {len(qids)} qids)")
    absent, wrong = (_for_each(entry, key, len(sentences)) for key in (marks.ABSENT, marks.WRONG))
    stated = entry.get("duration", entry.get("video_duration"))
    duration = None if stated is None else values.number(stated, "duration")
    rate = 1.0
    if in_frames := _counts_frames(entry):
        rate = values.frame_rate(entry.get("fps"), "fps")
        duration = values.number(entry["num_frames"], "num_frames") / rate
    group = None if entry.get("group") is None else str(values.identifier(entry["group"], "group"))
    others = [(key, value) for key, value in entry.items() if key not in _OWN]

    def label(place: str, index: int) -> Label:
        spans = [] if times[index] is None else [values.span(times[index], "timestamps")]
        read = Label(
            values.identifier(qids[index], "qid"),
            values.sentence(sentences[index], "the sentence"),
            video,
            tuple(spans),
            duration,
            group,
            # A list as long as the sentences has an item for each; anything else describes the video.
            {key: value[index] if type(value) is list and len(value) == len(times) else value for key, value in others},
            place,
            absent=marks.is_absent(absent[index]),
            wrong=marks.wrong_spans(wrong[index]),
        )
        return read.with_times(lambda time: time / rate) if in_frames else read

    rows = (attempt(label, _place(video, index), index) for index in range(len(sentences)))
    return rows if in_frames else in_seconds(rows, reading)


def _for_each(entry: dict[str, Any], key: str, sentences: int) -> list[Any]:
    items = values.items(entry.get(key), key) or [None] * sentences
    if len(items) != sentences:
        raise RowError(f"there are {sentences} sentences but {len(items)} items in `{key}`; give one for each")
    return items


def _place(video: str, index: int) -> str:
    return f"video {video!r} sentence {index + 1}"


def _counts_frames(entry: dict[str, Any]) -> bool:
    return entry.get("duration", entry.get("video_duration")) is None and "num_frames" in entry


def edit(document: dict[str, Any], reading: Reading, changes: Changes) -> None:
    for video, entry in document.items():
        count = len(entry["sentences"] or ())
        lists = {key: value for key, value in entry.items() if type(value) is list and len(value) == count}
        rate = float(entry["fps"]) if _counts_frames(entry) else rate_of(reading)
        for index in range(count):
            change = changes.get(_place(video, index))
            if change and change.moves and change.has_wrong and not change.after:
                entry["timestamps"][index] = None
            elif change and change.moves:
                written = entry["timestamps"][index]
                for items in lists.values():
                    items[index] = Several([items[index]] * len(change.after))
                times = [moved_times(written, change.before[0], span, rate) for span in change.after]
                entry["timestamps"][index] = Several(times)


def write(labels: Sequence[Label], path: Path) -> None:
    document = {}
    for video, own in by_video(labels).items():
        listed = [(label, span) for label in own for span in label.spans or [None]]
        others = dict.fromkeys(key for label in own for key in label.extra if key not in _OWN)
        entry = {
            "duration": own[0].duration,
            "timestamps": [span for _, span in listed],
            "sentences": [label.query for label, _ in listed],
            "qids": [label.qid for label, _ in listed],
            "group": own[0].group,
            marks.ABSENT: [label.absent for label, _ in listed] if any(label.absent for label in own) else None,
            marks.WRONG: [label.wrong for label, _ in listed] if any(label.wrong for label in own) else None,
        } | {key: [label.extra.get(key) for label, _ in listed] for key in others}
        document[video] = {key: value for key, value in entry.items() if value is not None}
    write_json(document, path)
