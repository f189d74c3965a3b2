"""Matching the names that labels give their videos with the files or feature keys that exist."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from whenabouts.core.errors import WhenaboutsError
from whenabouts.video.files import VIDEO_SUFFIXES, videos_under

Parts = tuple[str, ...]
Named = tuple[Parts, str, str]
"""A name's folders and stem, its suffix, and the name itself."""
NEAR_MATCHES = 20
"""How many missing names get a suggestion: finding one takes a pass over every name."""


def videos_in(path: Path) -> dict[str, Path]:
    """The video files under a folder, by relative path; or the one that `path` is."""
    if path.is_dir():
        return {file.relative_to(path).as_posix(): file for file in videos_under(path)}
    return {path.name: path} if path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES else {}


def match_names(wanted: Iterable[str], available: Iterable[str], where: str) -> dict[str, str]:
    """Each wanted name that fits an available one: as a relative path, a file name, a stem or a longer path."""
    exact, top = set(available), Path(where).absolute().name
    by_path: dict[Parts, list[Named]] = defaultdict(list)
    by_tail: dict[Parts, list[Named]] = defaultdict(list)
    by_upload_name: dict[str, list[Named]] = defaultdict(list)
    for name in sorted(exact):
        parts, suffix = _split(name)
        by_path[parts].append((parts, suffix, name))
        for first in range(1, len(parts)):
            by_tail[parts[first:]].append((parts, suffix, name))
        by_upload_name[_upload_name(parts[-1])].append(((_upload_name(parts[-1]),), suffix, name))
    matches: dict[str, str] = {}
    claims: dict[str, tuple[Parts, str]] = {}
    split = {name: _split(name) for name in wanted}
    roots = _roots([parts for parts, _ in split.values()], by_path, by_tail)
    for name, (parts, suffix) in split.items():
        if name in exact:
            fitting = [name]
        else:
            # Beside day2/clip.mp4, the top clip.mp4 is day3/clip.mp4 only if day3 is known to be the top folder.
            no_longer = [
                named
                for first in range(len(parts))
                for named in by_path.get(parts[first:], ())
                if not first or parts[first:] not in by_tail or parts[:first] in roots or parts[first - 1] == top
            ]
            fitting = _best_fits(parts, suffix, no_longer + by_tail.get(parts, []))
            if not fitting and len(parts) == 1:
                fitting = _best_fits(parts, suffix, by_upload_name.get(parts[0], []))
        if len(fitting) > 1:
            raise WhenaboutsError(
                f"{name!r} fits both {fitting[0]!r} and {fitting[1]!r} in {where}; give its relative path in the labels"
            )
        if fitting:
            matches[name] = fitting[0]
            rival_parts, rival = claims.setdefault(fitting[0], (parts, name))
            if not _shared_tail(parts, rival_parts):
                raise WhenaboutsError(
                    f"{rival!r} and {name!r} both fit {fitting[0]!r} in {where}; give relative paths in the labels"
                )
    return matches


def could_be_one_video(first: str, second: str) -> bool:
    return first == second or bool(_shared_tail(_split(first)[0], _split(second)[0]))


def _upload_name(stem: str) -> str:
    """What Label Studio calls an uploaded file, by the rule of Django's `get_valid_filename`."""
    return re.sub(r"[^-\w.]", "", stem.lstrip().replace(" ", "_"))


def _roots(wanted: Iterable[Parts], paths: Container[Parts], tails: Container[Parts]) -> set[Parts]:
    """The folders that stand in front of those wanted names that can mean only one available path."""
    return {
        parts[:first]
        for parts in wanted
        for first in range(1, len(parts))
        if parts[first:] in paths and parts[first:] not in tails
    }


def _best_fits(parts: Parts, suffix: str, namesakes: list[Named]) -> list[str]:
    # A bare stem says nothing of the folder, so it fits all its namesakes equally; a path prefers its own.
    is_path = bool(suffix) or len(parts) > 1
    ranks = {
        name: (_shared_tail(parts, its_parts), bool(suffix) and suffix == its_suffix, is_path and parts == its_parts)
        for its_parts, its_suffix, name in namesakes
    }
    best = max(ranks.values(), default=None)
    return [name for name, rank in ranks.items() if rank == best]


def _shared_tail(first: Parts, second: Parts) -> int:
    """The length of the shorter path if the longer ends with it, else 0."""
    length = min(len(first), len(second))
    return length if first[-length:] == second[-length:] else 0


def _split(name: str) -> tuple[Parts, str]:
    """Folders and stem, then the suffix if it is a video's: QVHighlights' ids hold dots that are no suffix."""
    path = unicodedata.normalize("NFC", name).replace("\\", "/").replace("\xa0", " ")
    stem, dot, suffix = path.rpartition(".")
    suffix = dot + suffix.lower()
    if suffix not in VIDEO_SUFFIXES:
        stem, suffix = path, ""
    return tuple(part for part in stem.split("/") if part not in ("", ".")) or ("",), suffix
