"""Which subtitle files belong to which video."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from whenabouts.video.files import MEDIA_SUFFIXES, SUBTITLE_SUFFIXES, VIDEO_SUFFIXES

_TAG = re.compile(r"\.[a-z]+(?:[-_][a-z0-9]+)*$", re.IGNORECASE)  # as in talk.en.srt and talk.pt-BR.forced.srt
_LANGUAGE = re.compile(r"(?<=.)\.[a-z]{2}(?:-[A-Za-z0-9]{2,4})*(?:\.(?:forced|sdh|cc))?$")
_MOST_TAGS = 2


def subtitles_in(folder: Path) -> dict[str, list[Path]]:
    """The subtitle files of each video in a folder, by the video's file name."""
    names = names_in(folder)
    subtitles = [name for name in names if name.lower().endswith(SUBTITLE_SUFFIXES)]
    videos = by_name_and_stem(names if subtitles else ())
    found = defaultdict(list)
    for name in subtitles:
        for video in videos.get(video_named_by(name, videos).lower(), ()):
            found[video].append(folder / name)
    return dict(found)


def video_named_by(subtitle_file: str, videos: Container[str]) -> str:
    """The stem less its tags: as many as it takes to fit one of `videos`, or else just a language's code."""
    stem = shorter = Path(subtitle_file).stem
    for _ in range(_MOST_TAGS + 1):  # longest first, so that `a.b.srt` goes to `a.b.mp4` and not to `a.mp4`
        if shorter.lower() in videos:
            return shorter
        shorter = _TAG.sub("", shorter)
    return stem if Path(stem).suffix in VIDEO_SUFFIXES else _LANGUAGE.sub("", stem)


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
    except OSError:
        return []


def by_name_and_stem(names: Iterable[str]) -> dict[str, list[str]]:
    """The videos among some file names, by what a subtitle file may call them, in lower case."""
    videos = defaultdict(list)
    for name in names:
        stem, dot, suffix = name.lower().rpartition(".")
        if dot + suffix in MEDIA_SUFFIXES:
            videos[name.lower()].append(name)
            videos[stem].append(name)
    return videos
