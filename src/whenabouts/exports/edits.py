"""Moments end to end on a timeline, in the forms that video editors import. OpenTimelineIO writes them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from whenabouts.core.console import printable
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Moment
from whenabouts.exports.media import Media, sound_media, video_media
from whenabouts.video.listening import is_sound_only

_RATE_OF_SOUND_ALONE = Fraction(25)
_EDL_RATES, _MOST_EDL_EVENTS = (24, 25, 30, 48, 50, 60), 999


class Cut(NamedTuple):
    media: Media
    frames: range
    query: str
    moment: Moment


def cuts_of(moments: Sequence[Moment], query: str) -> list[Cut]:
    ends: dict[Path, float] = defaultdict(float)
    for moment in moments:
        if moment.path is None:
            raise WhenaboutsError(
                f"only the features of {moment.video} were imported, and an editor needs its file; "
                f"search the videos themselves, or give {setting('format', 'csv')}"
            )
        ends[moment.path] = max(ends[moment.path], moment.end)
    media = {path: video_media(path, end) for path, end in ends.items() if not is_sound_only(path)}
    rate = max((each.rate for each in media.values()), default=_RATE_OF_SOUND_ALONE)
    media |= {path: sound_media(path, rate) for path in ends if path not in media}
    return [
        Cut(media[it.path], media[it.path].frames_of(it.start, it.end), printable(it.query or query), it)
        for it in moments
        if it.path
    ]


def timeline_of(cuts: Sequence[Cut], query: str, rate_of: Callable[[Media], float] = lambda it: float(it.rate)) -> Any:
    """One track, with a clip for each cut, and on it a marker that holds the query."""
    track = otio.schema.Track("Moments")
    for media, frames, own_query, moment in cuts:
        rate = rate_of(media)
        whole = _range(media.first_frame, media.frames, rate)
        reference = otio.schema.ExternalReference(media.path.absolute().as_uri(), whole)
        notes = {"whenabouts": {"query": own_query, "score": moment.score, "words": printable(moment.words or "")}}
        clip = otio.schema.Clip(printable(media.path.name), reference, _range(frames[0], len(frames), rate), notes)
        clip.markers.append(otio.schema.Marker(own_query, _range(frames[0], 1, rate), otio.schema.MarkerColor.BLUE))
        track.append(clip)
    return otio.schema.Timeline(printable(query) or "Moments", [track])


def _range(first: int, length: int, rate: float) -> TimeRange:
    return TimeRange(RationalTime(first, rate), RationalTime(length, rate))


def as_otio(moments: Sequence[Moment], query: str) -> str:
    cuts = cuts_of(moments, query)
    timeline = timeline_of(cuts, query)
    pictures, sound = timeline.tracks[0], otio.schema.Track("Sound", kind=otio.schema.TrackKind.Audio)
    for place, cut in enumerate(cuts):
        clip = pictures[place]
        gap = otio.schema.Gap(duration=clip.duration())
        sound.append(clip.clone() if cut.media.has_sound else gap)
        if not cut.media.size:
            pictures[place] = gap
        elif cut.media.has_sound:
            sound[place].markers.clear()
    if any(cut.media.has_sound for cut in cuts):
        timeline.tracks.append(sound)
    if cuts:
        timeline.global_start_time = RationalTime(0, float(max(cut.media.rate for cut in cuts)))
    return str(otio.adapters.write_to_string(timeline, "otio_json")) + "\n"


def as_edl(moments: Sequence[Moment], query: str) -> str:
    cuts, title = cuts_of(moments, query), f"TITLE: {printable(query)[:70] or 'Moments'}\n"
    if not cuts:
        return title
    rate, drops = _edl_counting(cuts)
    # The adapter drops frame numbers at 29.97 and 59.94, so timecodes that do not are written at 30 and 60.
    counted = float(rate if drops else round(rate))
    timeline = timeline_of(cuts, "", lambda _: counted)
    timeline.name = ""
    for clip, reel in zip(timeline.tracks[0], _reels(cuts), strict=True):
        clip.metadata["cmx_3600"] = {"reel": reel}
    events = otio.adapters.write_to_string(timeline, "cmx_3600", rate=counted)
    # It writes only the picture's channel.
    channels = iter("A" if not cut.media.size else "B" if cut.media.has_sound else "V" for cut in cuts)
    events = re.sub(r"(?m)^(\d{3}  \S+ +)V", lambda event: event[1] + next(channels), events)
    return f"{title}FCM: {'DROP' if drops else 'NON-DROP'} FRAME\n\n{events}"


def _edl_counting(cuts: Sequence[Cut]) -> tuple[Fraction, bool]:
    """The one rate of an EDL, and whether its timecodes drop frame numbers."""
    pictures = [cut.media for cut in cuts if cut.media.size] or [cuts[0].media]
    kinds = {(media.rate, media.drops_frames): media.path.name for media in pictures}
    found = " and ".join(
        f"{name} has {float(rate):.5g}{' drop-frame' * drops}" for (rate, drops), name in kinds.items()
    )
    cure = f"give {setting('format', 'otio')} or {setting('format', 'fcpxml')}"
    if len(kinds) > 1:
        raise WhenaboutsError(f"an EDL has one frame rate, but {found}; {cure}")
    rate, drops = next(iter(kinds))
    if round(rate) not in _EDL_RATES or rate.denominator not in (1, 1001):
        raise WhenaboutsError(f"an EDL needs a broadcast frame rate, but {found}; {cure}")
    if len(cuts) > _MOST_EDL_EVENTS:
        raise WhenaboutsError(f"an EDL holds at most {_MOST_EDL_EVENTS} moments; {cure}")
    return Fraction(1000 * round(rate), 1001) if drops else rate, drops


def _reels(cuts: Sequence[Cut]) -> list[str]:
    """Eight characters for each file. Cameras' names differ at their ends, so the ends are kept."""
    reels: dict[Path, str] = {}
    for path in dict.fromkeys(cut.media.path for cut in cuts):
        reel = re.sub(r"[^A-Z0-9]", "", path.stem.upper())[-8:]
        is_free = reel not in ("", "BL", "BLK", "BLACK", "BARS", "AX", *reels.values())  # these stand for no file
        reels[path] = reel if is_free else f"{reel[-4:]}_{len(reels) + 1:03}"
    return [reels[cut.media.path] for cut in cuts]
