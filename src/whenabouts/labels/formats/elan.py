"""ELAN's `.eaf`: each annotation is a label."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote
from xml.etree import ElementTree

from whenabouts.core.errors import WhenaboutsError, did_you_mean
from whenabouts.core.spans import Span
from whenabouts.labels import limits, values
from whenabouts.labels.formats.common import annotated_by, video_folder
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, shown

SLOT_REFERENCES = "TIME_SLOT_REF1", "TIME_SLOT_REF2"
_DEEPEST_REFERENCE = 100

Element = ElementTree.Element
Known = TypeVar("Known")


class Document:
    def __init__(self, path: Path) -> None:
        limits.check_size(path, path.stat().st_size)
        try:
            root = ElementTree.parse(path).getroot()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise WhenaboutsError(f"{path} cannot be read as ELAN's XML ({error})") from error
        linked = root.findall("HEADER/MEDIA_DESCRIPTOR") or [Element("MEDIA_DESCRIPTOR")]
        self.media = next((file for file in linked if file.get("MIME_TYPE", "").startswith("video")), linked[0])
        self.tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
        self.slots = {it.get("TIME_SLOT_ID", ""): it.get("TIME_VALUE") for it in root.iterfind("TIME_ORDER/TIME_SLOT")}
        self.by_id = {it.get("ANNOTATION_ID", ""): it for it in root.iterfind("TIER/ANNOTATION/*")}

    @property
    def origin(self) -> float:
        """ELAN's zero lies this many milliseconds into the video."""
        return values.number(self.media.get("TIME_ORIGIN", 0), "TIME_ORIGIN")

    def annotations(self, tiers: Sequence[str] = ()) -> Iterator[tuple[str, str, Element]]:
        """Each annotation of these tiers, or of all, after its place and its tier."""
        for tier in tiers or self.tiers:
            for annotation in self.tiers[tier].iterfind("ANNOTATION/*"):
                yield f"tier {shown(tier)} annotation {annotation.get('ANNOTATION_ID')}", tier, annotation

    def lineage(self, annotation: Element) -> list[Element]:
        """The annotation and those that it refers to, ending with the one that has the times."""
        found = [annotation]
        while found[-1].tag == "REF_ANNOTATION":
            if len(found) > _DEEPEST_REFERENCE:
                raise RowError("its references go round in a circle")
            found.append(_referred(self.by_id, found[-1].get("ANNOTATION_REF", "")))
        return found

    def span(self, annotation: Element) -> Span | None:
        """In seconds of the video; None where it is not aligned."""
        aligned = self.lineage(annotation)[-1]
        times = [_referred(self.slots, aligned.get(end, "")) for end in SLOT_REFERENCES]
        return (
            None if None in times else Span(*((values.number(it, "a time slot") + self.origin) / 1000 for it in times))
        )


def _referred(known: Mapping[str, Known], name: str) -> Known:
    if name not in known:
        raise RowError(f"it refers to {shown(name)}, which the file lacks")
    return known[name]


def parse(path: Path, reading: Reading, top: Path | None = None) -> Iterator[Row]:
    """`top` is the folder that is being read, where the file is one of many."""
    document = Document(path)
    for name in reading.tiers:
        if name not in document.tiers:
            raise WhenaboutsError(f"{path} has no tier {name!r}{did_you_mean(name, document.tiers)}")
    video = _video_name(document.media, path, top or path.parent, video_folder(reading))
    parents = {annotation.get("ANNOTATION_REF") for annotation in document.by_id.values()}
    for qid, (place, tier, annotation) in enumerate(document.annotations(reading.tiers)):
        query = annotation.findtext("ANNOTATION_VALUE", "").strip()
        if not query and annotation.get("ANNOTATION_ID") in parents:
            continue  # it only lends its times
        try:
            span = document.span(annotation)
        except RowError as error:
            yield Problem(place, Outcome.ERROR, str(error))
            continue
        if span is None:
            yield Problem(place, Outcome.LEFT_OUT, "it is not aligned to the video; give it times in ELAN")
        else:
            extra = {"tier": tier} | annotated_by(document.tiers[tier].get("ANNOTATOR"))
            yield Label(qid, query, video, (span,), extra=extra, place=place)


def _video_name(media: Element, path: Path, top: Path, videos: Path | None) -> str:
    """The linked file's path from the videos' folder, else from `top`. Where it is in neither, what the link tells."""
    relative, absolute = (
        unquote(media.get(key, "")).replace("\\", "/").removeprefix("file:")
        for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")
    )
    name = (relative or absolute).rpartition("/")[2]
    if not name:
        return (path.parent / path.stem).relative_to(top).as_posix()
    links = [_plain(path.parent / link) for link in (relative or name, absolute, name)]  # where ELAN looks too
    file = next(filter(os.path.isfile, links), None)
    if file and videos and file.is_relative_to(_plain(videos)):
        return file.relative_to(_plain(videos)).as_posix()
    if (file or relative) and (file or links[0]).is_relative_to(_plain(top)):
        return (file or links[0]).relative_to(_plain(top)).as_posix()
    return "/".join(part for part in relative.split("/") if part not in (".", "..")) if file == links[0] else name


def _plain(path: Path) -> Path:
    """Absolute and without `..`. Unlike `resolve`, it leaves a video that is a symbolic link where it lies."""
    return Path(os.path.normpath(path.absolute()))
