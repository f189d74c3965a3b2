"""The constants that turn a match of words into the chance that it is right. `benchmarks/speech.py` fits them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class WordConstants:
    """Two logistic regressions. Each falls with the number of words searched, among which a look-alike may turn up."""

    quote_bias: float = -25.42
    quote_likeness: float = 24.06
    """On the share of letters that the query and the words have in common, in order."""
    quote_letters: float = 3.89
    """On the logarithm of the query's length in letters."""
    quote_searched: float = -0.54
    meaning_bias: float = -4.48
    meaning_nearness: float = 10.36
    """On the cosine of the two texts' vectors, with a little more for the letters that they share."""
    meaning_searched: float = -0.42
    exact: float = 0.999
    """The chance for the very words of the query, which no other match exceeds. It is set, not fitted."""

    def quote_chance(self, likeness: float, letters: int, searched: int) -> float:
        if likeness == 1:
            return self.exact
        evidence = self.quote_likeness * likeness + self.quote_letters * math.log(letters)
        return self._chance(self.quote_bias + evidence + self.quote_searched * math.log(searched))

    def meaning_chance(self, nearness: float, searched: int) -> float:
        evidence = self.meaning_nearness * nearness
        return self._chance(self.meaning_bias + evidence + self.meaning_searched * math.log(searched))

    def _chance(self, logit: float) -> float:
        return self.exact / (1 + math.exp(-logit))
