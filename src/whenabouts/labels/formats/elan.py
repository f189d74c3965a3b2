"""ELAN's `.eaf`: each annotation is a label."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from whenabouts.core.errors import WhenaboutsError, did_you_mean
from whenabouts.core.spans import Span
from whenabouts.labels import limits, values
from whenabouts.labels.formats.common import annotated_by
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading
from whenabouts.labels.problems import Outcome, Problem, Row, RowError, shown

_DEEPEST_REFERENCE = 100

Element = ElementTree.Element


def parse(path: Path, reading: Reading) -> Iterator[Row]:
    limits.check_size(path, path.stat().st_size)
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise WhenaboutsError(f"{path} cannot be read as ELAN's XML ({error})") from error
    tiers = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
    for name in reading.tiers:
        if name not in tiers:
            raise WhenaboutsError(f"{path} has no tier {name!r}{did_you_mean(name, tiers)}")
    linked = root.findall("HEADER/MEDIA_DESCRIPTOR") or [Element("MEDIA_DESCRIPTOR")]
    media = next((file for file in linked if file.get("MIME_TYPE", "").startswith("video")), linked[0])
    address = media.get("RELATIVE_MEDIA_URL") or media.get("MEDIA_URL", "")
    video = unquote(address).replace("\\", "/").rpartition("/")[2] or path.stem
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iterfind("TIME_ORDER/TIME_SLOT")}
    by_id = {annotation.get("ANNOTATION_ID"): annotation for annotation in root.iterfind("TIER/ANNOTATION/*")}
    parents = {annotation.get("ANNOTATION_REF") for annotation in by_id.values()}
    chosen = ((name, it) for name in reading.tiers or tiers for it in tiers[name].iterfind("ANNOTATION/*"))
    for qid, (tier, annotation) in enumerate(chosen):
        query = annotation.findtext("ANNOTATION_VALUE", "").strip()
        if not query and annotation.get("ANNOTATION_ID") in parents:
            continue  # it only lends its times
        place = f"tier {shown(tier)} annotation {annotation.get('ANNOTATION_ID')}"
        try:
            times = _milliseconds(annotation, by_id, slots)
            # ELAN's zero lies this far into the file.
            origin = values.number(media.get("TIME_ORIGIN", 0), "TIME_ORIGIN")
        except RowError as error:
            yield Problem(place, Outcome.ERROR, str(error))
            continue
        if times is None:
            yield Problem(place, Outcome.LEFT_OUT, "it is not aligned to the video; give it times in ELAN")
        else:
            span = Span(*((time + origin) / 1000 for time in times))
            extra = {"tier": tier} | annotated_by(tiers[tier].get("ANNOTATOR"))
            yield Label(qid, query, video, (span,), extra=extra, place=place)


def _milliseconds(
    annotation: Element, by_id: dict[str | None, Element], slots: dict[str | None, str | None]
) -> list[float] | None:
    """An annotation's start and end, inherited through any references."""
    try:
        for _ in range(_DEEPEST_REFERENCE):
            if annotation.tag == "REF_ANNOTATION":
                annotation = by_id[annotation.attrib["ANNOTATION_REF"]]
            else:
                times = [slots[annotation.attrib[end]] for end in ("TIME_SLOT_REF1", "TIME_SLOT_REF2")]
                return None if None in times else [values.number(time, "a time slot") for time in times]
    except KeyError as error:
        raise RowError(f"it refers to {error}, which the file lacks") from error
    raise RowError("its references go round in a circle")
