"""Durations for labels that lack them: from a table, from feature files or from the videos themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError, did_you_mean
from whenabouts.labels.formats.table import HEADERS, SheetReader
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, report, shown
from whenabouts.labels.sheets import WORKBOOK_SUFFIXES, Roles, read_sheets
from whenabouts.labels.validation import place_of
from whenabouts.video import UnreadableVideo
from whenabouts.video.names import NEAR_MATCHES, match_names, videos_in

_ROLES = Roles({"video": [*HEADERS["video"], "id"], "duration": HEADERS["duration"]}, {})


def with_durations(rows: Iterable[Row], paths: Sequence[Path], reading: Reading) -> list[Row]:
    """Fill in missing durations, and note each video that `paths` know nothing of."""
    rows = list(rows)
    firsts = {row.video: row for row in reversed(rows) if isinstance(row, Label)}
    wanted = list(reversed(firsts))
    durations: dict[str, float | None] = {}
    known: list[str] = []
    for path in paths:
        found, available = _look_up(wanted, path, reading)
        durations |= found
        known += available
    where = " and ".join(map(str, paths))
    filled: list[Row] = [
        Problem(
            place_of(firsts[video]),
            Outcome.DOUBTFUL,
            f"{shown(video)} is not in {where}{did_you_mean(video, known) if index < NEAR_MATCHES else ''}",
        )
        for index, video in enumerate(video for video in wanted if video not in durations)
    ]
    for row in rows:
        if isinstance(row, Label) and row.duration is None:
            row = replace(row, duration=durations.get(row.video))
        filled.append(row)
    return filled


def _look_up(wanted: Sequence[str], path: Path, reading: Reading) -> tuple[dict[str, float | None], Iterable[str]]:
    """The durations of those wanted that `path` holds, and the names of all that it holds."""
    if path.suffix.lower() in (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES):
        table = _read_table(path, reading)
        return {video: table[name] for video, name in match_names(wanted, table, str(path)).items()}, table
    if files := videos_in(path):
        found = match_names(wanted, files, str(path))
        durations: dict[str, float | None] = {}
        with progress("measuring videos", len(found)) as advance:
            for video, name in found.items():
                durations[video] = _measure(files[name])
                advance(1)
        return durations, files
    from whenabouts.library.feature_files import open_features

    features = open_features(path)
    return {video: features.duration(video) for video in features.look_up(wanted)}, features.videos


def _measure(file: Path) -> float | None:
    from whenabouts.video.reader import read_video

    try:
        with read_video(file) as reader:
            for _ in reader.packets():  # headers can be absent or wrong, and nothing needs decoding
                pass
            return round(reader.end, 3)
    except UnreadableVideo as failure:
        log.warning("no duration for %s", failure)
        return None


def _read_table(path: Path, reading: Reading) -> dict[str, float]:
    durations = {}
    for sheet in read_sheets(path, _ROLES, reading.encoding):
        reader = SheetReader(path, sheet, reading)
        for place, cells in sheet.rows:
            own = sheet.by_role(cells)
            try:
                if own["duration"]:
                    durations[own["video"]] = reader.seconds("duration", own["duration"], place)
            except RowError as error:
                raise WhenaboutsError(f"{path}, {place}: {error}") from error
        report(str(path), list(reader.doubts()))
    return durations
