"""A project's labels: marking, changing, listing and undoing."""

import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from whenabouts.core.console import is_utf8, printable
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Span, checked_span, clock_text, label_iou
from whenabouts.labels.label import Label, sentence_of
from whenabouts.labels.marks import contradictions, without_marks
from whenabouts.library.catalogue import Entry
from whenabouts.metrics.detection import MATCHING_IOU
from whenabouts.projects.database import NotFound
from whenabouts.projects.footage import Footage, Videos, fingerprint
from whenabouts.projects.marks import AMONG, Change, Kind, Mark, MarkFile, Step
from whenabouts.search.request import check_request

TO_CHECK = {"to_check": "the video has changed since this was labelled"}
_VIDEO = "video, video_id, fingerprint, duration"


@dataclass(frozen=True)
class QueryCount:
    query: str
    right: int
    wrong: int
    absent: int


class Labelling:
    """Safe between threads, and beside other servers. Each change is on the disk when its call returns."""

    def __init__(self, path: Path, footage: Footage) -> None:
        self.path, self.file, self._footage = path, MarkFile(path), footage
        self._linked_to, self._linking = "", threading.Lock()

    def mark(
        self, query: str, video_id: str, span: tuple[float, float] | None, kind: Kind = "right", merge: bool = True
    ) -> Mark:
        """Say that a query does, or does not, happen in a span; or, with `absent`, that it is nowhere in the video.

        With `merge` this replaces what was said before about much the same span.
        """
        new = new_mark(query, self._footage.entry(video_id), span, kind)
        self.relink()
        with self.file.changing() as change:
            change.what = f"marking {_described(new)}"
            return _put(change, new, merge)

    def change(
        self, id: int, query: str | None = None, span: tuple[float, float] | None = None, kind: Kind | None = None
    ) -> Mark:
        """Alter a mark. Even with nothing new, it then counts as checked against the video as that now is."""
        self.relink()
        with self.file.changing() as change:
            old = _only(change, id)
            entry = self._footage.videos().find(old.video, old.video_id, old.fingerprint)
            if entry is None or entry.state() == "changed":
                raise WhenaboutsError(f"index {old.video} again first, by adding its folder to the footage")
            new = new_mark(old.query if query is None else query, entry, span or old.span, kind or old.kind)
            change.what = f"changing {_described(old)}"
            change.remove([old])
            return _put(change, new._replace(id=id, extra=old.extra), merge=False)

    def remove(self, id: int) -> None:
        with self.file.changing() as change:
            change.remove([old := _only(change, id)])
            change.what = f"removing {_described(old)}"

    def undo(self, step: int | None = None, redo: bool = False) -> tuple[Step, Mark]:
        """Take back the last change, or make it again. `step` is the one that the caller takes that to be."""
        return self.file.take_step(redo, step, self._relinked)

    def listed(
        self,
        *,
        text: str = "",
        query: str | None = None,
        kind: Kind | None = None,
        video_id: str | None = None,
        to_check: bool = False,
        offset: int = 0,
        limit: int = -1,
    ) -> tuple[int, list[Mark]]:
        """How many marks fit, and a page of them, newest first. `text` is looked for in queries and file names."""
        self.relink()
        conditions: dict[str, object] = {}
        if query is not None:
            conditions[f"query {AMONG}"] = self._queries_that(sentence_of(query), whole=True)
        if kind:
            conditions["kind = ?"] = kind
        if video_id:
            conditions["video = ?"] = _storable(self._footage.entry(video_id).name)
        if to_check:
            conditions[f"id {AMONG}"] = json.dumps(self.to_check())
        clauses, values = list(conditions), list(conditions.values())
        if text := text.strip():
            clauses.append(f"(query {AMONG} OR instr(lower(video), lower(?)))")
            values += [self._queries_that(sentence_of(text), whole=False), text]
        where = " AND ".join(clauses) or "1"
        page = self.file.where(f"{where} ORDER BY id DESC LIMIT ? OFFSET ?", *values, limit, offset)
        return self.file.count(where, *values), page

    def queries(self, limit: int = -1) -> list[QueryCount]:
        """The most used first."""
        counts = "query, sum(kind = 'right'), sum(kind = 'wrong'), sum(kind = 'absent')"
        found = self.file.database.read(f"SELECT {counts} FROM kept GROUP BY 1 ORDER BY count(*) DESC LIMIT ?", limit)
        return [QueryCount(*row) for row in found]

    def counts_in(self, names: Sequence[str]) -> dict[str, int]:
        self.relink()
        statement = f"SELECT video, count(*) FROM kept WHERE video {AMONG} GROUP BY 1"
        return dict(self.file.database.read(statement, json.dumps(list(map(_storable, names)))))

    def verdicts(self, moments: Sequence[Moment], query: str = "") -> list[Mark | None]:
        """For each moment the mark that says whether it is right, if any. `query` is for those with none."""
        self.relink()
        names, marks = json.dumps(list({_storable(moment.video) for moment in moments})), defaultdict(list)
        videos = self._footage.videos()
        for mark in self.file.where(f"video {AMONG}", names):
            if not videos.has_changed(*mark.source):
                marks[mark.video, mark.sentence].append(mark)
        return [_verdict(marks[it.video, sentence_of(it.query or query)], Span(it.start, it.end)) for it in moments]

    def to_check(self) -> list[int]:
        """The ids of the marks whose videos have been trimmed or replaced since they were made."""
        videos = self._footage.videos()
        found = self.file.database.read(f"SELECT json_group_array(id), {_VIDEO} FROM kept GROUP BY {_VIDEO}")
        return [id for ids, *video in found if videos.has_changed(*video) for id in json.loads(ids)]

    def labels(self, with_unchecked: bool = True) -> list[Label]:
        """The marks of one query in one video are one label. Those to be checked are apart, and say so."""
        self.relink()
        unchecked, together = set(self.to_check()), defaultdict(list)
        for mark in self.file.where("1 ORDER BY id"):
            if with_unchecked or mark.id not in unchecked:
                together[mark.query, mark.video, mark.extra, mark.id in unchecked].append(mark)
        labels = [_label(marks, is_unchecked) for (*_, is_unchecked), marks in together.items()]
        # Where a span is marked right inside a longer one that was marked wrong, the right one stands.
        labels = without_marks(labels, list(contradictions(labels)))
        return [label for label in labels if label.spans or label.wrong or label.absent]

    def relink(self) -> None:
        """Bring the marks' paths and ids up to date with a library in which videos have moved, or that is new."""
        with self._linking:
            if (videos := self._footage.videos()).revision == self._linked_to:
                return
            moved = []
            for row in self.file.database.read(f"SELECT DISTINCT {_VIDEO} FROM kept"):
                name, id, held, duration = row
                now = self._relinked(Mark(0, "", name, id, duration, 0, 0, fingerprint=held), videos)
                if (now.video, now.video_id, now.fingerprint) != (name, id, held):
                    moved.append((now.video, now.video_id, now.fingerprint, *row))
            if moved:
                with self.file.database.writing() as connection:
                    new = "video = ?, video_id = ?, fingerprint = ?"
                    connection.executemany(f"UPDATE kept SET {new} WHERE ({_VIDEO}) = (?, ?, ?, ?)", moved)
            self._linked_to = videos.revision

    def _relinked(self, mark: Mark, videos: Videos | None = None) -> Mark:
        entry = (videos or self._footage.videos()).find(mark.video, mark.video_id, mark.fingerprint)
        if entry is None or not is_utf8(entry.name):
            return mark
        # The first release stored no fingerprint, but the rows under an id never change.
        held = mark.fingerprint or (
            fingerprint(entry) if (entry.id, entry.duration) == (mark.video_id, mark.duration) else ""
        )
        return mark._replace(video=entry.name, video_id=entry.id, fingerprint=held)

    def _queries_that(self, sentence: str, whole: bool) -> str:
        """Matched here, since SQLite knows the case of ASCII letters only."""
        known = ((query, sentence_of(query)) for (query,) in self.file.database.read("SELECT DISTINCT query FROM kept"))
        return json.dumps([query for query, own in known if (sentence == own if whole else sentence in own)])


def new_mark(query: str, entry: Entry, span: tuple[float, float] | None, kind: Kind) -> Mark:
    check_request(query)
    if not is_utf8(entry.name):
        raise WhenaboutsError(f"no label file can name {printable(entry.name)}; rename it in UTF-8")
    if span is None and kind != "absent":
        raise WhenaboutsError("give the span's start and end")
    checked = checked_span(*span, entry.duration) if span and kind != "absent" else Span(0, entry.duration)
    return Mark(0, query.strip(), entry.name, entry.id, entry.duration, *checked, kind, fingerprint(entry))


def is_same_moment(first: Span, second: Span) -> bool:
    overlap = first.start < second.end and second.start < first.end  # quick, for an import of thousands in one video
    return overlap and label_iou([first], [second]) >= MATCHING_IOU


def _verdict(marks: Sequence[Mark], span: Span) -> Mark | None:
    overlaps = {mark: label_iou([mark.span], [span]) for mark in marks if mark.kind != "absent"}
    if overlaps and overlaps[best := max(overlaps, key=overlaps.__getitem__)] >= MATCHING_IOU:
        return best
    return next((mark for mark in marks if mark.kind == "absent"), None)


def _storable(name: str) -> str:
    """A name that is not UTF-8 has no marks, and cannot be put to SQLite."""
    return name if is_utf8(name) else ""


def _put(change: Change, new: Mark, merge: bool) -> Mark:
    others = [mark for mark in change.where("video = ?", new.video) if mark.sentence == new.sentence]
    if new.kind == "absent" and any(mark.kind == "right" for mark in others):
        raise WhenaboutsError(f"“{new.query}” is labelled in this video; remove those labels first")
    for mark in others:
        if (mark.kind, mark.span, mark.fingerprint) == (new.kind, new.span, new.fingerprint):
            return mark

    def gives_way(mark: Mark) -> bool:
        if "absent" in (mark.kind, new.kind):
            return mark.kind == "absent" and new.kind != "wrong"
        return mark.span == new.span or ((merge or mark.kind != new.kind) and is_same_moment(mark.span, new.span))

    change.remove(replaced := list(filter(gives_way, others)))
    if replaced and not new.id:
        new = new._replace(id=replaced[0].id, extra=replaced[0].extra)
    return change.add(new._replace(query=others[0].query if others else new.query))


def _only(change: Change, id: int) -> Mark:
    for mark in change.where("id = ?", id):
        return mark
    raise NotFound("that label has already been removed")


def _described(mark: Mark) -> str:
    where = "as absent" if mark.kind == "absent" else f"at {clock_text(mark.start)}"
    return f"“{mark.query}” {where} in {Path(mark.video).name}"


def _label(marks: Sequence[Mark], is_unchecked: bool) -> Label:
    first, stored = marks[0], json.loads(marks[0].extra)
    right, wrong = (tuple(sorted({mark.span for mark in marks if mark.kind == kind})) for kind in ("right", "wrong"))
    extra = stored.get("columns", {}) | (TO_CHECK if is_unchecked else {})
    absent = not right and any(mark.kind == "absent" for mark in marks)
    group, duration = stored.get("group"), marks[-1].duration
    return Label(first.id, first.query, first.video, right, duration, group, extra, absent=absent, wrong=wrong)
