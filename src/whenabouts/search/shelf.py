"""The library's videos of one recipe, with the model that reads them."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whenabouts import encoders
from whenabouts.core.console import log, progress
from whenabouts.core.errors import WhenaboutsError
from whenabouts.core.moments import Moment
from whenabouts.core.spans import Floats, ScoredSpan, Span
from whenabouts.data.windows import Window
from whenabouts.encoders import EncodedSentence
from whenabouts.inference.model import Ask, Located, Model
from whenabouts.library.catalogue import Entry, LibraryFeatures
from whenabouts.library.sketches import sketch
from whenabouts.networks.presence import Background
from whenabouts.search.occurrences import distinct, occurrences
from whenabouts.search.pictures import Picture, alike_runs, likeness_score
from whenabouts.search.shortlist import Shortlist

_WINDOWS_PER_MOMENT, _FEWEST_WINDOWS = 4, 48  # in a shortlist; windows overlap by half, so a moment lies in two
_FEW_WINDOWS = 512  # a search of chosen videos up to this size is not worth sketching the whole library for
_WINDOWS_AT_ONCE = 24  # more would not fit in a processor's cache
_RIVALS = 40  # spans asked of each window, among which to look for further occurrences
_ROWS_AT_ONCE = 4096


class Shelf:
    """Describes the library at one revision. Not safe between threads."""

    def __init__(self, features: LibraryFeatures, model: Model) -> None:
        self.features, self.model = features, model
        self._reported: set[str] = set()

    def prepare(self) -> None:
        """Store what the first search would otherwise stop to make. A small library is sketched in a moment."""
        background = Background.of(self.model.text_encoder)
        if len(self._all_windows) > _FEW_WINDOWS:
            sketch(self.features.library, list(self.features.entries.values()), background)

    def moments(self, query: str | Picture, videos: Collection[str] | None, top: int, exact: bool) -> list[Moment]:
        """The `top` best distinct moments in `videos`, or in all."""
        windows = self._worth_searching(query, videos, None if exact else top)
        if isinstance(query, Picture):
            found = self._by_picture(query, dict.fromkeys(window.video for window in windows), top)
            return heapq.nlargest(top, found, key=lambda moment: moment.score)
        return self._by_sentence(query, windows, top)

    def relevance(self, query: str | Picture, video: str) -> Floats:
        if isinstance(query, Picture):
            return likeness_score(self._cosines(query, video))
        ask = Ask(query, video, self.features.duration(video))
        return self.model.locate_encoded(self.features, [ask], [_levels(self.model, query)], top=1)[0].relevance

    def by_folder(self, videos: Collection[str] | None) -> dict[Path, dict[str, Entry]]:
        return self._all_by_folder if videos is None else _by_folder(self.features.entries[video] for video in videos)

    def is_current(self, entry: Entry) -> bool:
        """Whether the rows are still those of the file. A missing one, as on an unplugged drive, can be searched."""
        changed = entry.state() == "changed"
        if changed and entry.id not in self._reported:
            self._reported.add(entry.id)
            log.warning("%s has changed, and is left out until it is indexed again", entry.name)
        return not changed

    @cached_property
    def _all_by_folder(self) -> dict[Path, dict[str, Entry]]:
        return _by_folder(self.features.entries.values())

    @cached_property
    def _all_windows(self) -> list[Window]:
        return self._windows(self.features.entries)

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.features, self._all_windows, Background.of(self.model.text_encoder))

    def _windows(self, videos: Iterable[str]) -> list[Window]:
        cut, features = self.model.windowing.cut, self.features
        return [window for video in videos for window in cut(features, video, features.duration(video))]

    def _worth_searching(self, query: str | Picture, videos: Collection[str] | None, top: int | None) -> list[Window]:
        """The windows most likely to hold the `top` best moments; all of them where there are few, or no `top`."""
        windows = self._all_windows if videos is None else self._windows(videos)
        ranked: Iterable[Window] = windows
        size = len(windows) if top is None else max(_FEWEST_WINDOWS, _WINDOWS_PER_MOMENT * top)
        if self.model.shared_space and len(windows) > max(2 * size, 0 if videos is None else _FEW_WINDOWS):
            if isinstance(query, Picture):
                estimates = self._shortlist.likeness(_row(self.model, query))
            else:
                estimates = self._shortlist.presence(_levels(self.model, query)[-1].sentence)
            ranked = map(self._all_windows.__getitem__, np.argsort(-estimates))
        else:
            size = len(windows)
        chosen = (window for window in ranked if videos is None or window.video in videos)
        current = (window for window in chosen if self.is_current(self.features.entries[window.video]))
        # In one order however they were chosen, so that ties fall the same way.
        return sorted(
            islice(current, size), key=lambda window: (self.features.entries[window.video].name, window.first)
        )

    def _by_sentence(self, query: str, windows: Sequence[Window], top: int) -> list[Moment]:
        levels = _levels(self.model, query)
        answers = (answer for answer in self._answers(levels, windows) if answer[1].moments)
        best = heapq.nlargest(_FEWEST_WINDOWS + _WINDOWS_PER_MOMENT * top, answers, key=_best_score)
        kept: list[Moment] = []
        found: list[Moment] = []
        step = 1 + top // 20  # ranking again after every window would make a long list quadratic
        for first in range(0, len(best), step):
            if len(kept) == top and kept[-1].score >= _best_score(best[first]):
                break  # nothing in a window scores over its best
            for window, located in best[first : first + step]:
                spans = occurrences(self.model, self.features, window, located, levels[-1].sentence)
                found += [self._moment(window.video, self._discounted_if_cut_off(span, window)) for span in spans]
            kept = distinct(sorted(found, key=lambda moment: -moment.score), top)
        return kept

    def _answers(
        self, levels: Sequence[EncodedSentence], windows: Sequence[Window]
    ) -> Iterator[tuple[Window, Located]]:
        with progress("Searching", len(windows)) as advance:
            for first in range(0, len(windows), _WINDOWS_AT_ONCE):
                some = windows[first : first + _WINDOWS_AT_ONCE]
                asks = [Ask(levels[-1], w.video, self.features.duration(w.video), Span(w.start, w.end)) for w in some]
                answers = self.model.locate_encoded(self.features, asks, [levels] * len(asks), _RIVALS)
                yield from zip(some, answers, strict=True)
                advance(len(some))

    def _discounted_if_cut_off(self, span: ScoredSpan, window: Window) -> ScoredSpan:
        """The model was shown the window alone, so cannot know which of its edges are cuts."""
        cuts = window.first > 0, window.end < self.features.duration(window.video)
        return span._replace(score=span.score * float(window.cut_off_discount(np.array(span[:2]), *cuts)))

    def _by_picture(self, picture: Picture, videos: Iterable[str], top: int) -> Iterator[Moment]:
        for video in videos:
            cosines, duration = self._cosines(picture, video), self.features.duration(video)
            step = self.features.recipe.seconds_per_row or duration / len(cosines)
            for first, last in alike_runs(cosines, top):
                score = float(likeness_score(cosines[first:last]).max())
                if first * step < duration:
                    yield self._moment(video, ScoredSpan(first * step, min(last * step, duration), score))

    def _cosines(self, picture: Picture, video: str) -> Floats:
        wanted, parts = _row(self.model, picture), []
        for first in range(0, self.features.row_count(video), _ROWS_AT_ONCE):
            rows = self.features.rows(video, first, first + _ROWS_AT_ONCE).astype(np.float32)
            parts.append(rows @ wanted / np.linalg.norm(rows, axis=1).clip(min=1e-12))
        return np.concatenate(parts)

    def _moment(self, video: str, span: ScoredSpan) -> Moment:
        entry = self.features.entries[video]
        return Moment(entry.name, *span, video_id=entry.id, path=entry.path)


def _best_score(answer: tuple[Window, Located]) -> float:
    return answer[1].moments[0].score


def _by_folder(entries: Iterable[Entry]) -> dict[Path, dict[str, Entry]]:
    folders: dict[Path, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        if entry.path:
            folders[entry.path.parent][entry.path.name] = entry
    return folders


@lru_cache(maxsize=8)  # a search is followed by requests for its videos' relevance
def _levels(model: Model, sentence: str) -> tuple[EncodedSentence, ...]:
    return model.encode([sentence])[0]


@lru_cache(maxsize=2)
def _row(model: Model, picture: Picture) -> NDArray[np.float32]:
    if model.recipe.encoder is None:
        raise WhenaboutsError("these features name no encoder that could read a picture; search them with a sentence")
    return encoders.frame_encoder(model.recipe.encoder).encode(picture.pixels[None])[0]
