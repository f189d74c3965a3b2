"""Spoken words gathered into lines, like those of subtitles."""

from collections.abc import Iterator, Sequence

from whenabouts.core.moments import Said

_LONGEST_PAUSE = 1.5  # seconds between two parts of one sentence
_FEWEST_WORDS, _MOST_WORDS = 4, 12
_SENTENCE_ENDS, _CLAUSE_ENDS = tuple(".!?。！？؟।"), tuple(",;:、，،")


def runs_on(said: Said, following: Said) -> bool:
    """Whether one sentence holds both."""
    return said.start <= following.start <= said.end + _LONGEST_PAUSE and not said.text.endswith(_SENTENCE_ENDS)


def line_starts(words: Sequence[Said]) -> Iterator[int]:
    """Lines end with a sentence, or with a clause of a few words. One that grows too long ends at its longest pause."""
    first = 0
    while first < len(words):
        yield first
        last = min(len(words), first + _MOST_WORDS)
        ends = (
            end
            for end in range(first + 1, last + 1)
            if end == len(words)
            or not runs_on(words[end - 1], words[end])
            or (end - first >= _FEWEST_WORDS and words[end - 1].text.endswith(_CLAUSE_ENDS))
        )
        later = range(last, first + _MOST_WORDS // 2, -1)
        first = next(ends, None) or max(later, key=lambda end: words[end].start - words[end - 1].end)
