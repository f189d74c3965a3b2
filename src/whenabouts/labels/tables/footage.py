"""What is known of the videos that labels are about: from a table of durations, the files, or their features."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import RowError, report
from whenabouts.labels.tables.headers import HEADERS, Roles
from whenabouts.labels.tables.sheets import read_sheets
from whenabouts.labels.tables.times import Times
from whenabouts.labels.tables.workbooks import WORKBOOK_SUFFIXES
from whenabouts.video import UnreadableVideo
from whenabouts.video.names import match_names, videos_in

if TYPE_CHECKING:
    from whenabouts.library.feature_files import FeatureFiles

TABLE_SUFFIXES = ".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES
_ROLES = Roles({"video": [*HEADERS["video"], "id"], "duration": HEADERS["duration"], "fps": HEADERS["fps"]}, {})
_USUAL_SECONDS_PER_ROW = 1.0


class Footage:
    """Nothing is opened until it is asked about. Of two paths that know a video, the earlier is believed."""

    def __init__(self, paths: Sequence[Path], reading: Reading) -> None:
        self.paths = paths
        self._sources = [_Source(path, reading) for path in paths]

    def videos(self) -> list[str]:
        """The names that the last path holds."""
        return list(self._sources[-1].names) if self._sources else []

    def all_names(self) -> list[str]:
        return [name for source in self._sources for name in source.names]

    def durations(self, wanted: Sequence[str]) -> dict[str, float | None]:
        """Each wanted video that is held, with its duration if that can be told."""
        found: dict[str, float | None] = {}
        for source in self._sources:
            if unknown := [video for video in wanted if found.get(video) is None]:
                found |= source.durations(unknown)
        return found

    def timecodes(self, wanted: Sequence[str]) -> dict[str, tuple[str | None, float]]:
        """For each wanted video whose file is at hand: the timecode of its first frame if it has one, and its rate."""
        return {
            video: _timecode_and_rate(source.files[name])
            for source in self._sources
            for video, name in match_names(wanted, source.files, str(source.path)).items()
        }

    @cached_property
    def stated_seconds_per_row(self) -> float | None:
        """Of features, whose durations are exact only to a row."""
        return next((it.features.recipe.seconds_per_row for it in self._sources if it.features), None)

    @property
    def seconds_per_row(self) -> float:
        return self.stated_seconds_per_row or _USUAL_SECONDS_PER_ROW


class _Source:
    def __init__(self, path: Path, reading: Reading) -> None:
        self.path, self._reading = path, reading
        self._is_table = path.suffix.lower() in TABLE_SUFFIXES
        self._measured: dict[str, float | None] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        return {} if self._is_table else videos_in(self.path)

    @cached_property
    def features(self) -> "FeatureFiles | None":
        if self._is_table or self.files:
            return None
        from whenabouts.library.feature_files import open_features

        return open_features(self.path)

    @cached_property
    def _table(self) -> dict[str, float]:
        return _read_table(self.path, self._reading)

    @property
    def names(self) -> Iterable[str]:
        return self.features.videos if self.features else self.files or self._table

    def durations(self, wanted: Sequence[str]) -> dict[str, float | None]:
        if self.features:
            return {video: self.features.duration(video) for video in self.features.look_up(wanted)}
        found = match_names(wanted, self.names, str(self.path))
        if self._is_table:
            return {video: self._table[name] for video, name in found.items()}
        unmeasured = [name for name in dict.fromkeys(found.values()) if name not in self._measured]
        with progress("measuring videos", len(unmeasured)) as advance:
            for name in unmeasured:
                self._measured[name] = _measure(self.files[name])
                advance(1)
        return {video: self._measured[name] for video, name in found.items()}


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


def _timecode_and_rate(file: Path) -> tuple[str | None, float]:
    from whenabouts.video.opening import open_video
    from whenabouts.video.tags import tags_of

    try:
        with open_video(file) as (container, stream):
            return tags_of(container).get("timecode"), float(stream.average_rate or 0)
    except UnreadableVideo:  # measuring it says why
        return None, 0.0


def _read_table(path: Path, reading: Reading) -> dict[str, float]:
    durations = {}
    sheets, passed_over = read_sheets(path, _ROLES, reading.encoding)
    for sheet in sheets:
        times = Times(sheet, reading)
        for place, cells in sheet.filled_rows():
            own = sheet.by_role(cells)
            try:
                if own["duration"]:
                    durations[own["video"]] = times.seconds("duration", own["duration"], place, own.get("fps"))
            except RowError as error:
                raise WhenaboutsError(f"{path}, {place}: {error}") from error
        report(str(path), list(times.doubts()))
        log.info("%s: %s, in %s", path, sheet.headers_of(["video", "duration"]), times.described("duration"))
    report(str(path), passed_over)
    return durations
