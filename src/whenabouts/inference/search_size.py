"""From a score within one window to the chance of being right, given all that was searched; and what is worth listing.

More video holds more look-alikes, so a window's logit falls with the size of the search, and with the lead that the
best window has over it. Windows that are equally strong cost each other nothing, since a thing may recur.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whenabouts.core.spans import Array, Floats, times_between
from whenabouts.inference.joining import SCORE, SEEN, Located
from whenabouts.settings.fitted import FITTED

OVERLAP_WEIGHT = 0.5  # of a window of a long video, whose rows are in two
SMALL_SEARCH = 4  # windows
LEAST_BEST = 0.1  # the score that the best moment needs in the largest search
NEARLY = 0.9  # of the best score: occurrences as alike as that are listed together or not at all


def default_min_score(windows: float, best: float) -> float:
    """Even odds in a small search, or beside a sure moment. In a large search a true moment is seldom sure, so if the
    best stands out as a look-alike seldom does, its close rivals are listed with it.
    """
    size = max(1, windows / SMALL_SEARCH)
    is_telling = best >= max(LEAST_BEST, 0.5 / math.cbrt(size))
    return min(0.5, NEARLY * best, max(best**3, 0.5 / size)) if is_telling else 0.5


def given_the_search(found: Sequence[Located], unread: int = 0) -> list[Located]:
    """`found` has an answer for each video that was read, and `unread` counts the windows left off the shortlist."""
    read = sum(OVERLAP_WEIGHT if it.first or it.video_goes_on else 1 for each in found for it in each.windows)
    if (windows := read + OVERLAP_WEIGHT * unread) <= 1:
        return list(found)
    strongest = _logits(np.array([each.table[:, SEEN].max(initial=1e-9) for each in found], float))
    answers = []
    for each, behind in zip(found, strongest.max() - strongest, strict=True):
        # A video's occurrences are not rivals, and those near a stronger one keep their share of its score.
        middles, seen = each.table[:, :SCORE].mean(1), each.table[:, SEEN].astype(float)
        reach = max(it.end - it.start for it in each.windows)
        nearby = times_between(middles, middles - reach, middles + reach)
        scores = np.array([seen[near].max(initial=1e-9) for near in nearby])
        logits = _logits(scores)
        factors = 1 / (1 + np.exp(-logits_among(logits, logits + behind, windows))) / scores
        answers.append(replace(each, table=np.c_[each.table[:, :SCORE], each.table[:, SCORE:] * factors[:, None]]))
    return answers


def logits_among(own: Array, best: Array, windows: float) -> Array:
    """From windows' logits alone to their logits in a search of this many, where the strongest has `best`."""
    weights, size = FITTED.search, math.log(windows)
    crowded = own + weights.log_size * size + (1 - 1 / windows) * (weights.evidence * own + weights.bias)
    # What is strong enough to be believed against such long odds loses nothing to a stronger rival.
    return (crowded + weights.lead * (own - best)).clip(min=own - size - math.log(2))


def _logits(scores: Floats) -> Floats:
    return np.log(scores / (1 - scores).clip(min=1e-6))
