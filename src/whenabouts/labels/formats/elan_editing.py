"""Changes to an `.eaf` file, made in its text so that all else stays as ELAN wrote it."""

import re
from collections import Counter, defaultdict
from itertools import count, pairwise
from pathlib import Path

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.spans import Span
from whenabouts.labels.changes import Change, Changes
from whenabouts.labels.editing import rewrite_text
from whenabouts.labels.formats.elan import SLOT_REFERENCES, Document, Element
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import RowError

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_ANNOTATION = re.compile(r"(?<!\s)\s*<ANNOTATION\s*>.*?</ANNOTATION\s*>", re.DOTALL)
_SLOT = re.compile(r"(?<!\s)\s*<TIME_SLOT\s[^>]*>(?:\s*</TIME_SLOT\s*>)?")
_VALUE = re.compile(r"(?<=<ANNOTATION_VALUE>).*(?=</ANNOTATION_VALUE>)", re.DOTALL)
_ATTRIBUTE = r"""(?<=\s)({}\s*=\s*["'])([^"']*)"""


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    declared = _DECLARED_ENCODING.match(source.read_bytes())
    try:
        edits = _Edits(Document(source), changes)
        rewrite_text(source, declared[1].decode() if declared else None, out, edits.apply)
        clash = _clash(Document(out)) if edits.moved and not _clash(edits.document) else None
    except RowError as error:  # in a tier that was not read
        raise WhenaboutsError(f"{source.name} cannot be written back: one annotation is damaged; {error}") from error
    if clash:
        log.warning("%s: %s now %s, which ELAN does not allow; settle that in the review", source.name, *clash)


class _Edits:
    def __init__(self, document: Document, changes: Changes) -> None:
        self.document = document
        self.moved: dict[str, Change] = {}
        """By the id of the annotation that has the times, which all that refer to it share."""
        self._dropped: set[str] = set()
        self._lineages = {name: list(map(_id, document.lineage(each))) for name, each in document.by_id.items()}
        self._uses = Counter(each.get(end) for each in document.by_id.values() for end in SLOT_REFERENCES)
        self._slot_times: dict[str, dict[str, int]] = defaultdict(dict)
        """For a slot, the times of itself and of the new ones that are to follow it."""
        self._taken = {*document.slots, *document.by_id}
        self._copy_names: dict[tuple[str, int], str] = {}
        for place, _, annotation in document.annotations():
            name, change = _id(annotation), changes.get(place)
            if change and change.drops:
                self._dropped.add(name)
            elif (
                change
                and change.moves
                and (self._lineages[name][-1] not in self.moved or self._lineages[name] == [name])
            ):
                self.moved[self._lineages[name][-1]] = change
        self._needed = {each.get("PREVIOUS_ANNOTATION") for each in document.by_id.values()} | {
            parent for name, lineage in self._lineages.items() if name not in self._dropped for parent in lineage[1:]
        }

    def apply(self, text: str) -> str:
        return _SLOT.sub(self._slot, _ANNOTATION.sub(self._annotation, text))

    def _annotation(self, found: re.Match[str]) -> str:
        text, name = found[0], _get(found[0], "ANNOTATION_ID")
        if name in self._dropped:
            if name not in self._needed:
                return ""
            text = _VALUE.sub("", text)  # it goes on lending its times
        change = self.moved.get(self._lineages.get(name, [name])[-1])
        return "".join(self._copy(text, change, copy) for copy in range(len(change.after))) if change else text

    def _copy(self, text: str, change: Change, copy: int) -> str:
        """The annotation at one of its new spans."""
        for key in ("ANNOTATION_ID", "ANNOTATION_REF", "PREVIOUS_ANNOTATION") if copy else ():
            if name := _get(text, key):
                if (name, copy) not in self._copy_names:
                    self._copy_names[name, copy] = self._new_name(name)
                text = _set(text, key, self._copy_names[name, copy])
        for key, old, new in zip(SLOT_REFERENCES, change.before[0], change.after[copy], strict=True):
            if (slot := _get(text, key)) and (copy or new != old):
                # Neighbours can share a slot, and must not move with it.
                own = self._new_name(slot) if len(change.after) > 1 or self._uses[slot] > 1 else slot
                self._slot_times[slot][own] = max(0, round(1000 * new - self.document.origin))
                text = _set(text, key, own)
        return text

    def _slot(self, found: re.Match[str]) -> str:
        name = _get(found[0], "TIME_SLOT_ID")
        times = self._slot_times.get(name, {})
        slots = (_set(_set(found[0], "TIME_SLOT_ID", own), "TIME_VALUE", str(time)) for own, time in times.items())
        return ("" if name in times else found[0]) + "".join(slots)

    def _new_name(self, like: str) -> str:
        name = next(name for number in count(2) if (name := f"{like}-{number}") not in self._taken)
        self._taken.add(name)
        return name


def _id(annotation: Element) -> str:
    return annotation.get("ANNOTATION_ID", "")


def _get(text: str, attribute: str) -> str:
    found = re.search(_ATTRIBUTE.format(attribute), text.partition("<ANNOTATION_VALUE")[0])
    return found[2] if found else ""


def _set(text: str, attribute: str, value: str) -> str:
    return re.sub(_ATTRIBUTE.format(attribute), lambda found: found[1] + value, text, count=1)


def _clash(document: Document) -> tuple[str, str] | None:
    """The place of an annotation that breaks one of ELAN's rules for times, and how."""
    spans: dict[str, list[tuple[Span, str]]] = defaultdict(list)
    for place, tier, annotation in document.annotations():
        if annotation.tag != "REF_ANNOTATION" and (span := document.span(annotation)):
            spans[tier].append((span, place))
    for tier, own in spans.items():
        for (span, place), (following, _) in pairwise(sorted(own)):
            if following.start < span.end:
                return place, "overlaps the next one"
        parents = spans.get(document.tiers[tier].get("PARENT_REF", ""))
        for span, place in own:
            if parents and not any(it.start <= span.start and span.end <= it.end for it, _ in parents):
                return place, "lies outside its parent"
    return None
