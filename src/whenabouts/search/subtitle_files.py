"""Which subtitle files belong to which video."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from whenabouts.video import VIDEO_SUFFIXES

_SUFFIXES = (".srt", ".vtt")
_TAG = re.compile(r"\.[a-z]+(?:[-_][a-z0-9]+)*$")  # as in talk.en.srt and talk.pt-BR.forced.srt
_MOST_TAGS = 2


def subtitles_in(folder: Path) -> dict[str, list[Path]]:
    """The subtitle files of each video in a folder, by the video's file name."""
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
    except OSError:
        return {}
    subtitles = [name for name in names if name.lower().endswith(_SUFFIXES)]
    videos = _by_name_and_stem(names if subtitles else ())
    found = defaultdict(list)
    for name in subtitles:
        for video in next((videos[stem] for stem in _stems(name) if stem in videos), ()):
            found[video].append(folder / name)
    return dict(found)


def _by_name_and_stem(names: Iterable[str]) -> dict[str, list[str]]:
    videos = defaultdict(list)
    for name in names:
        stem, dot, suffix = name.lower().rpartition(".")
        if dot + suffix in VIDEO_SUFFIXES:
            videos[name.lower()].append(name)
            videos[stem].append(name)
    return videos


def _stems(name: str) -> Iterator[str]:
    """Longest first, so that `a.b.srt` goes to `a.b.mp4` and not to `a.mp4`."""
    stem = name.lower().rpartition(".")[0]
    for _ in range(_MOST_TAGS + 1):
        yield stem
        stem = _TAG.sub("", stem)
