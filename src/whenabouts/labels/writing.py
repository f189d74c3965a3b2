"""Labels to a file, in the format that its suffix picks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack, get_args
from urllib.parse import quote

from whenabouts.core.console import log, printable
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.storage import StrPath
from whenabouts.labels.changes import row_by_row
from whenabouts.labels.formats import activitynet, jsonl, label_studio, label_studio_predictions, subtitles, table
from whenabouts.labels.formats.common import by_video
from whenabouts.labels.label import Label
from whenabouts.labels.options import LabelFormat, Reading, ReadingOptions
from whenabouts.labels.problems import counted
from whenabouts.labels.reading import read
from whenabouts.video.names import could_be_one_video

_BY_SUFFIX: dict[str, LabelFormat] = {".jsonl": "jsonl", ".csv": "csv", ".tsv": "csv", ".vtt": "vtt"}
_NOT_IN_NAMES = set('\\:*?"<>|')


def convert(
    labels: StrPath,
    out: StrPath,
    *,
    to: LabelFormat | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadingOptions],
) -> int:
    """Write the usable labels of one file to another.

    Args:
        labels: A label file or folder.
        out: The new file, whose suffix picks the format.
        to: The format, where the suffix does not tell; as for `write`.
        overwrite: Replace an `out` that is not this verb's own earlier output.
        reading: What the file does not say about itself; see `whenabouts.labels.Reading`.

    Returns:
        How many labels were written.

    Raises:
        WhenaboutsError: The labels cannot be read, the format cannot hold them, or `out` cannot be written.
    """
    inputs = labels, reading.get("durations")
    with Outputs("labels convert", [out], overwrite, inputs=inputs, is_quick=True).writing():
        return write(read(labels, Reading(**reading)), out, to)


def write(labels: Sequence[Label], path: StrPath, to: LabelFormat | None = None, *, overwrite: bool = False) -> int:
    """Write labels to a file.

    Args:
        labels: The labels.
        path: The file, whose suffix picks the format; or a folder, for WebVTT of several videos.
        to: The format, where the suffix does not tell. `.json` is Label Studio's for labels that came from there, and
            otherwise ActivityNet's.
        overwrite: Replace a file that is not this function's own earlier output.

    Returns:
        How many were written. Only JSON Lines and CSV hold labels that are not labelled yet, and only those and
        ActivityNet's form hold `absent` and wrong spans. The log says what was left out.

    Raises:
        WhenaboutsError: The format is unknown or cannot hold the labels, or `path` cannot be written.
    """
    path = Path(path)
    to = to or format_of(path, labels)
    if to not in get_args(LabelFormat):
        raise WhenaboutsError(f"{setting('to')} is {to!r}; use one of {', '.join(get_args(LabelFormat))}")
    holds_marks = to in ("jsonl", "csv", "activitynet")
    held = [label for label in labels if to in ("jsonl", "csv") or (label.is_answered if holds_marks else label.spans)]
    if labels and not held:
        raise WhenaboutsError(f"no label has spans, and {to} holds only those that do; write .jsonl or .csv")
    with Outputs("labels.write", [path], overwrite, is_quick=True).writing():
        _WRITERS[to](held, path)
    if len(held) < len(labels):
        log.warning("%s: left out %s without spans", path, counted(len(labels) - len(held), "label"))
    marks = {"absent mark": sum(it.absent for it in labels), "wrong span": sum(len(it.wrong) for it in labels)}
    if not holds_marks and (lost := [counted(count, noun) for noun, count in marks.items() if count]):
        log.warning("%s: left out %s, which %s cannot hold; .jsonl and .csv can", path, " and ".join(lost), to)
    return len(held)


def format_of(path: Path, labels: Sequence[Label] = ()) -> LabelFormat:
    """The one that a file of this name is written in."""
    suffix = path.suffix.lower()
    if suffix == ".json":
        return "label-studio" if any(label_studio.FIELD in label.extra for label in labels) else "activitynet"
    if suffix not in _BY_SUFFIX:
        raise WhenaboutsError(f"cannot tell a format from {path}; end it in {', '.join(_BY_SUFFIX)} or .json")
    return _BY_SUFFIX[suffix]


def _write_table(labels: Sequence[Label], path: Path) -> None:
    table.write([row for label in labels for row in row_by_row(label)], path)


def _write_subtitles(labels: Sequence[Label], path: Path) -> None:
    """One file for one video, or else a folder of them, since only its name says which video a file is about."""
    videos = by_video(labels)
    if path.suffix.lower() != ".vtt":
        names = {video: _relative_path(video) for video in videos}
        if len(set(names.values())) < len(names):
            raise WhenaboutsError("two of the videos would share one file's name; write .jsonl or .csv")
        for video, own in videos.items():
            subtitles.write(own, path / f"{names[video]}.vtt")
        if escaped := [video for video in videos if names[video] != video]:
            log.warning(
                "%s: no file there can be named %r, so its labels will read as another video's", path, escaped[0]
            )
    elif len(videos) > 1:
        raise WhenaboutsError(
            f"a WebVTT file holds one video, and these labels have {len(videos):,}; "
            f"for a file each, give a folder and {setting('to', 'vtt')}"
        )
    else:
        subtitles.write(labels, path)
        for video in videos:
            if not could_be_one_video(video, path.stem):
                log.warning("%s will be read as labels of %r; name it after %r", path, path.stem, video)


def _relative_path(video: str) -> str:
    """The video's name as a path that stays inside the folder: the name itself, wherever that is safe."""
    parts = video.split("/")
    if printable(video) == video and all(part and part[0] != "." and not set(part) & _NOT_IN_NAMES for part in parts):
        return video
    return quote(video, safe="").replace(".", "%2E")


_WRITERS = {
    "jsonl": jsonl.write,
    "csv": _write_table,
    "vtt": _write_subtitles,
    "activitynet": activitynet.write,
    "label-studio": label_studio_predictions.write,
}
