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
from whenabouts.projects.labelling import TO_CHECK, Labelling, is_same_moment, new_mark
from whenabouts.projects.marks import AMONG, FIELDS, Kind, Mark, MarkFile
from whenabouts.projects.review import Review
from whenabouts.video.names import match_names


@dataclass(frozen=True)
class Imported:
    """What became of a label file's spans."""

    added: int
    """How many are new to the project."""
    already_there: int
    """How many it had, at the same times or nearly."""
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
        earlier = defaultdict(list)
        for mark in change.where("1"):
            earlier[mark.video, mark.sentence, mark.kind].append(mark)
        added = set()
        for row in (row for label in usable if label.video in found for row in label.rows):
            for kind, span in _statements(row):
                try:
                    mark = _mark_of(row, videos.by_name[found[row.video]], span, kind)
                except WhenaboutsError as error:
                    problems.append(f"{row.place}: {error}")
                    continue
                if _saying(mark) in added or _repeats(mark, earlier[mark.video, mark.sentence, mark.kind]):
                    already_there += 1
                else:
                    added.add(_saying(change.add(mark)))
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


def unapplied_decisions(
    labelling: Labelling, review: Review, corrections: bool = False
) -> list[tuple[list[Mark], tuple[Span, ...]]]:
    """The marks that decisions would move or drop, with their new spans. Any that were edited since are left alone."""
    edition = review.edition()
    files, moves = edition.audit.summary.video_files, review.moves(edition, corrections)
    decided = [
        (label, files.get(label.video, label.video), moves[label.qid])
        for label in edition.audit.labels
        if label.qid in moves and not is_same_spans(label.spans, moves[label.qid])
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


def apply_decisions(labelling: Labelling, review: Review, corrections: bool) -> int:
    """In one step, which can be undone. Returns how many labels it changed."""
    pending = unapplied_decisions(labelling, review, corrections)
    with labelling.file.changing() as change:
        change.what = f"applying the review to {counted(len(pending), 'label')}"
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


def _repeats(mark: Mark, earlier: list[Mark]) -> bool:
    """One event marked twice would be learnt as two. Rows with different columns, such as two labellers', both stay."""
    return any(
        old.span == mark.span
        or (is_same_moment(old.span, mark.span) and (old.extra == mark.extra or "{}" in (old.extra, mark.extra)))
        for old in earlier
    )


def _saying(mark: Mark) -> tuple[object, ...]:
    return mark.video, mark.sentence, mark.kind, mark.start, mark.end
