"""Moments as FCPXML, for Final Cut Pro and Resolve."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from otio_fcpx_xml_adapter.fcpx_xml import FcpxOtio

from whenabouts.core.moments import Moment
from whenabouts.exports.edits import Cut, cuts_of, timeline_of


def as_fcpxml(moments: Sequence[Moment], query: str) -> str:
    return str(_Writer(cuts_of(moments, query), query).to_xml())


def _text(seconds: Fraction) -> str:
    return f"{seconds.numerator}/{seconds.denominator}s"


class _Writer(FcpxOtio):  # type: ignore[misc]
    """OpenTimelineIO's writer knows only eight rounded rates, and leaves out start timecodes, sizes and sound."""

    def __init__(self, cuts: Sequence[Cut], query: str) -> None:
        super().__init__(timeline_of(cuts, query))
        self._cuts = iter(cuts)
        self._leading = max((cut.media for cut in cuts), key=lambda it: (it.rate, it.size or ()), default=None)
        self._rate = self._leading.rate if self._leading else Fraction(25)
        self._formats: dict[tuple[Fraction, tuple[int, int] | None], Element] = {}
        self._end = Fraction(0)

    def _format(self, rate: Fraction, size: tuple[int, int] | None) -> Element:
        if (rate, size) not in self._formats:
            width, height = map(str, size or (1920, 1080))
            known = {"id": self._resource_id_generator(), "frameDuration": _text(1 / rate)}
            self._formats[rate, size] = SubElement(self.resource_element, "format", known, width=width, height=height)
        return self._formats[rate, size]

    def _find_or_create_format_from(self, stack: Any) -> Element:
        return self._format(self._rate, self._leading.size if self._leading else None)

    def _stack_to_sequence(self, stack: Any, compound_clip: bool = False) -> Element:
        sequence: Element = super()._stack_to_sequence(stack, compound_clip)
        sequence.set("duration", _text(self._end))
        return sequence

    def _add_asset(self, clip: Any, compound_only: bool = False) -> str:
        self._cut = next(self._cuts)
        media = self._cut.media
        asset = self._create_asset_element(clip, self._format(media.rate, media.size))
        asset.attrib |= {"hasVideo": str(int(bool(media.size))), "hasAudio": str(int(media.has_sound))}
        return str(asset.get("id"))

    def _element_for_clip(self, item: Any, asset_id: str, duration: str, lane: int) -> Element:
        media, frames = self._cut.media, self._cut.frames
        # Every cut must fall on a frame of the sequence, whatever the clip's own rate.
        length = math.floor(len(frames) / media.rate * self._rate) / self._rate
        times = {"offset": self._end, "start": frames[0] / media.rate, "duration": length}
        self._end += length
        clip = Element("clip", {key: _text(time) for key, time in times.items()}, name=item.name)
        clip.set("format", self._format(media.rate, media.size).attrib["id"])
        clip.set("tcFormat", "DF" if media.drops_frames else "NDF")
        first = _text(media.first_frame / media.rate)
        whole = {"ref": asset_id, "offset": first, "start": first, "duration": _text(media.frames / media.rate)}
        main = SubElement(clip, "video" if media.size else "audio", whole)
        if media.size and media.has_sound:
            SubElement(main, "audio", whole, lane="-1")
        return clip
