"""The stream of subtitles: the files beside videos, searched by meaning and by exact phrase."""

import hashlib
import heapq
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from whenabouts import encoders
from whenabouts.core.caching import cached_array
from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Floats, Span, suppress
from whenabouts.exports.tables import VTT_HEADER
from whenabouts.labels.formats.subtitles import read_cues
from whenabouts.library.catalogue import Entry, Library
from whenabouts.search.stills import Picture
from whenabouts.search.stream import Scope
from whenabouts.video.files import file_stamp
from whenabouts.video.subtitle_files import subtitles_in

_EVEN_ODDS, _SLOPE = 0.45, 14.0  # on MiniLM's cosine: paraphrases give about 0.35 to 0.6, unrelated speech under 0.35
_EXACT_PHRASE = 0.95
_LONGEST_PAUSE = 1.5  # seconds between two cues of one sentence
_PASSAGES_AT_ONCE = 256
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # in Thai, Japanese and Chinese each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")


@dataclass(frozen=True, eq=False)
class _Track:
    spans: Sequence[Span]
    texts: Sequence[str]
    folded: str  # the texts as `_folded` gives them, a line each
    vectors: Tensor  # (passages, width)

    def scores(self, phrase: str, sentence: Tensor) -> Floats:
        scores = torch.sigmoid(_SLOPE * ((self.vectors @ sentence).float() - _EVEN_ODDS)).numpy()
        if phrase.strip() and phrase in self.folded:
            exact = np.array([phrase in line for line in self.folded.split("\n")])
            scores[exact] = _EXACT_PHRASE + (1 - _EXACT_PHRASE) * scores[exact]
        return scores


class SubtitleStream:
    """Keeps what it has read, and notices files that appear, change or go. Not safe between threads."""

    def __init__(self, library: Library) -> None:
        self._cache = library.path / "subtitles"
        self._listings: dict[Path, tuple[str, dict[str, list[Path]]]] = {}
        self._tracks: dict[Path, tuple[str, _Track | None]] = {}

    def prepare(self, scope: Scope) -> None:
        list(self._tracks_in(scope))

    def locate(self, query: str | Picture, scope: Scope, top: int, exact: bool) -> list[Moment]:
        if isinstance(query, Picture) or not (tracks := list(self._tracks_in(scope))):
            return []
        sentence, phrase = torch.from_numpy(_embedded([query])[0]), _folded(query)
        scored = [(entry, track, track.scores(phrase, sentence)) for entry, track in tracks]
        by_video: dict[Entry, list[Moment]] = defaultdict(list)
        for entry, track, scores in heapq.nlargest(4 * top, scored, key=lambda each: each[2].max()):
            for passage in np.argsort(-scores)[: 4 * top].tolist():  # one cue is in several passages
                (start, end), score, text = track.spans[passage], float(scores[passage]), track.texts[passage]
                if start < (end := min(end, entry.duration)):
                    by_video[entry].append(Moment(entry.name, start, end, score, "words", text, entry.id, entry.path))
        return [
            own[index]
            for entry, own in by_video.items()
            if scope.is_current(entry.id)
            for index in suppress(np.array([(m.start, m.end) for m in own]), np.array([m.score for m in own]), top)
        ]

    def _tracks_in(self, scope: Scope) -> Iterator[tuple[Entry, _Track]]:
        for folder, entries in _by_folder(scope).items():
            if self._listings.get(folder, (None,))[0] != (stamp := _stamp(folder)):
                self._listings[folder] = stamp, subtitles_in(folder)
            for name, files in self._listings[folder][1].items():
                if name in entries:
                    yield from ((entries[name], track) for track in map(self._track, files) if track)

    def _track(self, file: Path) -> _Track | None:
        if self._tracks.get(file, (None,))[0] != (stamp := _stamp(file)):
            self._tracks[file] = stamp, self._read(file)
        return self._tracks[file][1]

    def _read(self, file: Path) -> _Track | None:
        try:
            if not file.is_file() or _is_own_output(file):
                return None
            passages = _passages(read_cues(file))
        except (WhenaboutsError, OSError) as error:
            log.warning("subtitles left out: %s", error)
            return None
        if not passages:
            return None
        spans, texts = zip(*passages, strict=True)
        key = hashlib.sha256(ascii((encoders.DEFAULT_SENTENCE_ENCODER, texts)).encode()).hexdigest()[:32]
        vectors = cached_array(self._cache / f"{key}.npy", lambda: _embedded_with_progress(texts, file))
        return _Track(spans, texts, "\n".join(map(_folded, texts)), torch.from_numpy(vectors))


@lru_cache(maxsize=2)
def _by_folder(scope: Scope) -> dict[Path, dict[str, Entry]]:
    folders: dict[Path, dict[str, Entry]] = defaultdict(dict)
    for entry in scope.entries.values():
        if entry.path:
            folders[entry.path.parent][entry.path.name] = entry
    return folders


def _stamp(path: Path) -> str:
    try:
        return file_stamp(path)
    except OSError:
        return "missing"


def _is_own_output(file: Path) -> bool:
    """Results saved as WebVTT, or the empty file that a shell has just opened to receive them."""
    with file.open("rb") as opened:
        return opened.read(len(VTT_HEADER)) in (b"", VTT_HEADER.encode())


def _passages(cues: Sequence[tuple[Span, str]]) -> list[tuple[Span, str]]:
    """Each cue, and each pair of cues that a sentence runs across."""
    singles = sorted((span, " ".join(text.split())) for span, text in cues if text.strip())
    return singles + [
        (Span(span.start, max(span.end, following.end)), f"{text} {more}")
        for (span, text), (following, more) in pairwise(singles)
        if following.start - span.end <= _LONGEST_PAUSE and text[-1] not in ".!?。"
    ]


def _folded(text: str) -> str:
    """Words between spaces, without case, accents or punctuation."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return f" {' '.join(_WORD.findall(plain))} "


def _embedded(texts: Sequence[str]) -> NDArray[np.float16]:
    encoded = encoders.text_encoder(encoders.DEFAULT_SENTENCE_ENCODER).encode(texts)
    return np.stack([each.sentence for each in encoded]).astype(np.float16)


def _embedded_with_progress(texts: Sequence[str], file: Path) -> NDArray[np.float16]:
    parts = []
    with progress(f"Reading {file.name}", len(texts)) as advance:
        for first in range(0, len(texts), _PASSAGES_AT_ONCE):
            parts.append(_embedded(texts[first : first + _PASSAGES_AT_ONCE]))
            advance(len(parts[-1]))
    return np.concatenate(parts)
