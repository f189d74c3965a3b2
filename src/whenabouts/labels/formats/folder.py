"""A folder of subtitle and ELAN files, each about one video."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.labels.changes import Changes
from whenabouts.labels.formats import elan, elan_editing, subtitles
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Row, counted
from whenabouts.video.files import SUBTITLE_SUFFIXES

FINDINGS = "audit.jsonl"
HANDED_BACK = "corrected"
"""What an audit calls the user's file or folder, which it puts beside its findings."""
_SUFFIXES = (*SUBTITLE_SUFFIXES, ".eaf")


def label_files(folder: Path) -> list[Path]:
    """Relative to the folder. An audit that was saved in it holds corrected copies, which are not further labels."""
    copies = [findings.with_name(HANDED_BACK) for findings in folder.rglob(FINDINGS)]
    return [
        file.relative_to(folder)
        for file in sorted(folder.rglob("[!.]*"))
        if file.suffix.lower() in _SUFFIXES and not any(file.with_suffix("").is_relative_to(copy) for copy in copies)
    ]


def parse(folder: Path, reading: Reading) -> Iterator[Row]:
    files = label_files(folder)
    if not files:
        raise WhenaboutsError(f"{folder} is a folder without {', '.join(_SUFFIXES)} files; name a label file")
    videos_near, telemetry = cache(lambda inner: subtitles.videos_near(folder, reading, inner)), []

    def rows_of(file: Path) -> Iterable[Row]:
        if _is_elan(file):
            return elan.parse(folder / file, reading, folder)
        try:
            rows = subtitles.parse(folder / file, reading, videos_near(file.parent))
        except subtitles.Telemetry:
            telemetry.append(file)
            return ()
        return (replace(it, video=(file.parent / it.video).as_posix()) if isinstance(it, Label) else it for it in rows)

    rows = ((file, row) for file in files for row in rows_of(file))
    for qid, (file, row) in enumerate(rows):
        place = _prefix(file) + row.place
        yield replace(row, qid=qid, place=place) if isinstance(row, Label) else row._replace(place=place)
    if telemetry:
        log.info("%s: left out %s of telemetry, such as %s", folder, counted(len(telemetry), "file"), telemetry[0])


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    moves = {place: change for place, change in changes.items() if change.moves}
    for file in label_files(source):
        prefix = _prefix(file)
        own = {place.removeprefix(prefix): change for place, change in moves.items() if place.startswith(prefix)}
        (elan_editing if _is_elan(file) else subtitles).rewrite(source / file, reading, own, out / file)


def _prefix(file: Path) -> str:
    return f"{file.as_posix()} "


def _is_elan(file: Path) -> bool:
    return file.suffix.lower() == ".eaf"
