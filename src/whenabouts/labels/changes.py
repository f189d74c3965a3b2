"""What is to change in the rows of a user's label file."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from whenabouts.core.spans import Span
from whenabouts.labels.label import Label

ORIGINAL_WINDOWS = "original_windows"


@dataclass(frozen=True, slots=True)
class Change:
    """For one row. Times are seconds of the video, whatever the file's own unit and origin."""

    before: tuple[Span, ...]
    """The row's spans as its reader gave them, not clipped."""
    after: tuple[Span, ...]
    """What they become. A time that equals its counterpart in `before` keeps its spelling.

    With none, the row is left out. With more than a row of the format can hold, the row is repeated below itself.
    """
    columns: Mapping[str, str | float] = field(default_factory=dict)
    """Cells of ours, which a table gets after its own columns, or in the column of that name if it has one."""
    has_wrong: bool = False
    """The row also says where the query is not, so with no spans left it stays, without its times."""

    @property
    def moves(self) -> bool:
        return self.after != self.before

    @property
    def drops(self) -> bool:
        return self.moves and not self.after and not self.has_wrong


Changes = Mapping[str, Change]
"""By the row's `Label.place`. A row that is not named stays exactly as it is."""


def row_changes(given: Label, seen: Sequence[Span], decided: Sequence[Span]) -> list[Change]:
    """A change for each of a label's rows, where its spans were `seen`, once clipped, and are now `decided`.

    A span that was unusable stays as it is, and so does a time that only clipping had moved.
    """
    fates, added = paired(seen, decided)
    waiting: dict[Span, list[Span | None]] = {}
    for span, fate in zip(seen, fates, strict=True):
        waiting.setdefault(span, []).append(fate)
    changes = []
    for row in given.rows:
        after = []
        for span in row.spans:
            clipped = Span(max(span.start, 0.0), min(span.end, given.duration or span.end))
            if not waiting.get(clipped):
                after.append(span)
            elif fate := waiting[clipped].pop(0):
                after.append(
                    Span(*(old if new == cut else new for old, cut, new in zip(span, clipped, fate, strict=True)))
                )
        stays = decided or len(after) == len(row.spans)
        changes.append(Change(row.spans, tuple(after) if stays else (), has_wrong=bool(row.wrong)))
    if added:
        last = max((at for at, change in enumerate(changes) if change.before), default=-1)
        changes[last] = replace(changes[last], after=tuple(sorted([*changes[last].after, *added])))
    return changes


def paired(old: Sequence[Span], new: Sequence[Span]) -> tuple[list[Span | None], list[Span]]:
    """What each old span became, if anything, the nearest being paired first; and the new spans left over."""
    unused = Counter(new)
    fates: list[Span | None] = []
    for span in old:
        fates.append(span if unused[span] > 0 else None)
        unused[span] -= 1
    left = dict(enumerate(unused.elements()))
    distances = (
        (abs(span.start - other.start) + abs(span.end - other.end), at, number)
        for at, span in enumerate(old)
        if fates[at] is None and math.isfinite(span.length)
        for number, other in left.items()
    )
    for _, at, number in sorted(distances):
        if fates[at] is None and number in left:
            fates[at] = left.pop(number)
    return fates, list(left.values())


def changed(given: Label, changes: Sequence[Change]) -> Label | None:
    """The label with a change made to each of its rows, remembering where a person first put it; None if dropped."""
    if not any(change.moves for change in changes):
        return given
    kept = [(row, change.after) for row, change in zip(given.rows, changes, strict=True) if not change.drops]
    if not kept:
        return None
    merged = tuple(with_spans(row, spans) for row, spans in kept) if given.merged else ()
    label = replace(given, extra=kept[0][0].extra, merged=merged)
    return with_spans(label, tuple(span for _, spans in kept for span in spans))


def with_spans(label: Label, spans: tuple[Span, ...]) -> Label:
    """The label at `spans`, remembering where a person first put it."""
    if spans == label.spans:
        return label
    return replace(label, spans=spans, extra={ORIGINAL_WINDOWS: [list(span) for span in label.spans], **label.extra})


def row_by_row(label: Label) -> list[Label]:
    """A label that came from several rows as those rows again, so that each keeps its own fields."""
    if not label.merged or not label.spans:
        return [label]
    owners = [row for row in label.merged for _ in row.spans]
    fates, added = paired([span for row in label.merged for span in row.spans], label.spans)
    rows = [replace(label, spans=(fate,), extra=row.extra) for row, fate in zip(owners, fates, strict=True) if fate]
    rows += [replace(label, spans=(span,)) for span in added]
    denials = [row for row in label.merged if row.wrong and not row.spans]
    return rows + [replace(label, spans=(), extra=row.extra) for row in denials]
