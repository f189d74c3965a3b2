"""Saying no: the marks `absent` and `wrong_windows` as people write them, and where labels contradict them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from whenabouts.core.spans import Span
from whenabouts.labels import values
from whenabouts.labels.label import Label
from whenabouts.labels.problems import RowError, shown

ABSENT, WRONG = "absent", "wrong_windows"
# A spreadsheet saves its TRUE and FALSE in the user's language.
_YES = "yes y true t 1 1.0 x ✓ ✔ ☑ ✅ absent wrong ja wahr oui vrai sí si verdadero vero sim verdadeiro waar"
_NO = "no n false f 0 0.0 - \N{EN DASH} ☐ n/a na none null nan present nein falsch non faux falso não nee onwaar"
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(["", *_NO.split()], False)
_BRACKETED = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_UNIT = re.compile(r"(?<=\d) ?(?:seconds?|secs?|s)\b")
_TO = re.compile(r"-+>?|[\N{EN DASH}\N{EM DASH}→~]|\.\.+|\bto\b")
# The surest first, since a comma may be a decimal mark and a semicolon part of a timecode.
_BETWEEN = [re.compile(it) for it in (r"[;,]? (?:(?:and|[&+;,|/]) )?", r"[;|/&+]", ",")]
_SAME_IOU = 0.9


def yes_or_no(text: str) -> bool | None:
    """None for text that is neither."""
    return _ANSWERS.get(text.strip().casefold())


def is_absent(value: Any) -> bool:
    answer = False if value is None else yes_or_no(str(value))
    if answer is None:
        raise RowError(f"{ABSENT} is {shown(value)}; write true or yes where the query is nowhere in the video")
    return answer


def wrong_spans(value: Any) -> tuple[Span, ...]:
    """From a JSON list of pairs."""
    return () if value is None else tuple([values.span(pair, WRONG) for pair in values.items(value, WRONG)])


def typed_pairs(cell: str) -> list[tuple[str, str]]:
    """The text of each start and end in `1-2; 0:10 to 0:15` or `[[1, 2], [10, 15]]`."""
    text = _UNIT.sub("", " ".join(cell.replace('"', "").casefold().split())).strip(" ;,")
    if not _BRACKETED.sub("", text).strip("[](),; "):
        groups = [inner.strip() for inner in _BRACKETED.findall(text) if inner.strip()]
        times = [time for it in groups for time in _two(it, [_TO, *_BETWEEN])]
    else:
        first, *others = (part.strip() for part in _TO.split(text))
        times = [first, *(time for part in others[:-1] for time in _two(part, _BETWEEN)), *others[-1:]]
    if len(times) % 2 or not all(time[:1].isdigit() or time[:1] == "." for time in times):
        raise RowError(
            f"{WRONG} is {shown(cell)}; write spans as `10-15; 1:02-1:08`, in a column of text "
            "so that a spreadsheet makes no date of them"
        )
    return list(zip(times[::2], times[1::2], strict=True))


def _two(text: str, separators: Sequence[re.Pattern[str]]) -> list[str]:
    """Blanks where no separator makes two times of it."""
    splits = (separator.split(text) for separator in separators)
    return next(([part.strip() for part in parts] for parts in splits if len(parts) == 2), ["", ""])


class Contradiction(NamedTuple):
    denying: Label
    wrong: Span | None
    """None where it says `absent`."""
    affirming: Label
    """The same label, or another of that sentence and video."""
    span: Span

    @property
    def is_outright(self) -> bool:
        """Otherwise a long span was rejected, and the right one marked inside it."""
        if self.wrong is None:
            return True
        union = max(self.wrong.end, self.span.end) - min(self.wrong.start, self.span.start)
        return _overlap(self.wrong, self.span) >= _SAME_IOU * union


def contradictions(labels: Sequence[Label]) -> Iterator[Contradiction]:
    """Each mark that denies most of a labelled span, with the span that it fits best."""
    marked = [label for label in labels if label.absent or label.wrong]
    videos = {label.video for label in marked}
    affirmed: dict[tuple[str, str], list[tuple[Label, Span]]] = defaultdict(list)
    for label in labels if marked else ():
        if label.video in videos:
            affirmed[label.video, label.sentence] += [(label, span) for span in label.spans]
    for label in marked:
        spans = affirmed[label.video, label.sentence]
        if label.absent and spans:
            yield Contradiction(label, None, *spans[0])
        for wrong in label.wrong:
            found = [Contradiction(label, wrong, other, span) for other, span in spans if denies(wrong, span)]
            if found:
                yield max(found, key=lambda each: each.is_outright)


def without_marks(labels: Sequence[Label], contradicted: Sequence[Contradiction]) -> list[Label]:
    """The labels, less the marks that are contradicted."""
    gone: dict[int | str, set[Span | None]] = defaultdict(set)
    for each in contradicted:
        gone[each.denying.qid].add(each.wrong)
    return [
        replace(label, absent=label.absent and None not in own, wrong=tuple(it for it in label.wrong if it not in own))
        if (own := gone.get(label.qid))
        else label
        for label in labels
    ]


def denies(wrong: Span, span: Span) -> bool:
    return 2 * _overlap(wrong, span) > span.length


def _overlap(first: Span, second: Span) -> float:
    return min(first.end, second.end) - max(first.start, second.start)
