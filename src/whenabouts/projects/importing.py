"""Bringing labels into a project: from a label file, from a file of kept labels, and from a review's decisions."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import counted
from whenabouts.labels.reading import Labels, collection_paused, origin_of, parse
from whenabouts.labels.validation import validate
from whenabouts.library.catalogue import Entry
from whenabouts.projects.audit_run import is_same_spans
from whenabouts.projects.footage import Videos
from whenabouts.projects.labelling import TO_CHECK, Labelling, new_mark
from whenabouts.projects.marks import AMONG, FIELDS, Kind, Mark, MarkFile
from whenabouts.projects.review import Review
from whenabouts.video.names import match_names


@dataclass(frozen=True)
class Imported:
    """What became of a label file's spans."""

    added: int
    """How many are new to the project."""
    already_there: int
    """How many it had."""
    missing_videos: list[str]
    """The names that fit no indexed video. Their labels are left out."""
    problems: list[str]
    """A line for each row that could not be used as it stands."""


@collection_paused()
def import_labels(labelling: Labelling, videos: Videos, labels: Labels, reading: Reading) -> Imported:
    """In one step, which can be undone. Importing a file again adds only what is new."""
    usable, faults = validate(parse(labels, reading)[1])
    problems = [f"{fault.place}: {fault.cause}" for fault in faults]
    wanted = list(dict.fromkeys(label.video for label in usable))
    if not usable:
        raise WhenaboutsError("; ".join([f"{origin_of(labels)} holds no usable labels", *problems[:3]]))
    found, already_there = match_names(wanted, videos.by_name, "the footage"), 0
    labelling.relink()
    with labelling.file.changing() as change:
        known = set(map(_saying, change.where("1")))
        for row in (row for label in usable if label.video in found for row in label.rows):
            for kind, span in _statements(row):
                try:
                    mark = _mark_of(row, videos.by_name[found[row.video]], span, kind)
                except WhenaboutsError as error:
                    problems.append(f"{row.place}: {error}")
                    continue
                if _saying(mark) in known:
                    already_there += 1
                else:
                    known.add(_saying(change.add(mark)))
        change.what = f"importing {counted(len(change.added), 'label')}"
    return Imported(len(change.added), already_there, [name for name in wanted if name not in found], problems)


def bring_in_kept(labelling: Labelling, file: Path) -> None:
    """Copy in each label of a file of kept labels, once: one that is then removed stays removed."""
    if not file.is_file():
        raise WhenaboutsError(f"{file}: no such file")
    with TemporaryDirectory() as scratch:  # opening a file of an earlier version would upgrade it
        for part in (file, Path(f"{file}-journal")):
            if part.exists():
                shutil.copyfile(part, Path(scratch, part.name))
        try:
            rows = MarkFile(Path(scratch, file.name)).database.read(f"SELECT made, {FIELDS} FROM kept ORDER BY id")
        except WhenaboutsError as error:
            raise WhenaboutsError(str(error).replace(scratch, str(file.parent))) from error
    with labelling.file.changing() as change:
        known = set(map(_saying, change.where("1")))
        for made, mark in ((made, Mark(*fields)) for made, *fields in rows):
            noted = "INSERT OR IGNORE INTO brought_in VALUES (?, ?, ?)"
            if change.connection.execute(noted, (mark.video, mark.id, made)).rowcount and _saying(mark) not in known:
                change.add(mark._replace(id=0))
        change.what = f"bringing in {counted(len(change.added), 'kept label')}"


def unapplied_decisions(labelling: Labelling, review: Review) -> list[tuple[list[Mark], tuple[Span, ...]]]:
    """The marks that decisions would move or drop, with their new spans. Any that were edited since are left alone."""
    edition = review.edition()
    files = edition.audit.summary.video_files
    decided = [
        (label, files.get(label.video, label.video), decision.spans)
        for key, decision in review.decisions(edition).items()
        if key in edition.positions
        and not is_same_spans((label := edition.findings[edition.positions[key]].label).spans, decision.spans)
    ]
    labelling.relink()
    marks, videos = defaultdict(list), json.dumps([video for _, video, _ in decided])
    for mark in labelling.file.where(f"kind = 'right' AND video {AMONG}", videos):
        marks[mark.video, mark.sentence].append(mark)
    pending = []
    for label, video, spans in decided:
        candidates = marks[video, label.sentence]
        own = [mark for mark in candidates if any(is_same_spans([mark.span], [span]) for span in label.spans)]
        if is_same_spans(sorted({mark.span for mark in own}), label.spans):
            pending.append((own, spans))
            marks[video, label.sentence] = [mark for mark in candidates if mark not in own]
    return pending


def apply_decisions(labelling: Labelling, review: Review) -> int:
    """In one step, which can be undone. Returns how many labels it changed."""
    pending = unapplied_decisions(labelling, review)
    with labelling.file.changing() as change:
        change.what = f"applying {counted(len(pending), 'decision')} of the review"
        for marks, spans in pending:
            change.remove(marks)
            for start, end in spans:
                change.add(marks[0]._replace(id=0, start=start, end=end))
    return len(pending)


def _statements(row: Label) -> Iterator[tuple[Kind, Span | None]]:
    yield from (("right", span) for span in row.spans)
    yield from (("wrong", span) for span in row.wrong)
    if row.absent:
        yield "absent", None


def _mark_of(row: Label, entry: Entry, span: Span | None, kind: Kind) -> Mark:
    columns = {name: value for name, value in row.extra.items() if name not in TO_CHECK}
    stored = {name: value for name, value in {"columns": columns, "group": row.group}.items() if value}
    mark = new_mark(row.query, entry, span, kind)._replace(extra=json.dumps(stored, default=str))
    # One that was exported unchecked stays so: no file has this fingerprint.
    return mark._replace(fingerprint="0 0 0") if any(map(row.extra.get, TO_CHECK)) else mark


def _saying(mark: Mark) -> tuple[object, ...]:
    return mark.video, mark.sentence, mark.kind, mark.start, mark.end
