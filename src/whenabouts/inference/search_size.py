"""From a score within one window to the chance of being right, given all that was searched.

More video holds more look-alikes. So three accounts of a search are weighed by every window's evidence: the query is
nowhere, it is in one place, or it is in some share of the windows. Something rare must then stand out from the rest to
be believed, while something that is there most of the time keeps the score that one window gives it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from whenabouts.core.spans import Floats
from whenabouts.inference.joining import SEEN, Located
from whenabouts.settings.fitted import FITTED

SHARES = np.array([0.003, 0.01, 0.03, 0.1, 0.25, 0.5])
ONE_PLACE, SEVERAL_PLACES = 0.35, 0.1  # prior odds against nowhere
CONTENDER_SHARES, LEAST_CONTENDER = 5, 0.01  # a contender has this many even shares of the chance, and this much
INDEPENDENCE = 0.02  # windows of like footage err together, so they are fewer witnesses than their number
OVERLAP_WEIGHT = 0.5  # of a window of a long video, whose rows are in two


def default_min_score(windows: float, best: float) -> float:
    """Even odds in a small search, or beside a sure moment. In a large search where none is sure, the chance is
    shared among the contenders, which are listed although each is less likely than not.
    """
    return min(0.5, max(CONTENDER_SHARES / max(1, windows), LEAST_CONTENDER, best**3))


def given_the_search(found: Sequence[Located], unread: Floats | None = None) -> list[Located]:
    """`found` has an answer for each video that was read, and `unread` estimates the logits of the other windows."""
    scores = np.concatenate([each.window_scores for each in found])
    odds = _odds(scores)
    weights = np.array([OVERLAP_WEIGHT if w.first or w.video_goes_on else 1 for each in found for w in each.windows])
    if unread is not None:
        odds, weights = np.r_[odds, np.exp(unread.clip(max=12))], np.r_[weights, np.full(len(unread), OVERLAP_WEIGHT)]
    if weights.sum() <= 1:
        return list(found)
    chance = chance_among(odds, weights)
    answers = []
    for each in found:
        # A video's further occurrences are no rivals of its best, so they keep their share of its score.
        best = each.table[:, SEEN].max(initial=1e-9, keepdims=True)
        answers.append(replace(each, table=each.table * np.r_[1, 1, (chance(_odds(best)) / best).repeat(2)]))
    return answers


def chance_among(odds: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """A function from a window's odds alone to its chance among windows with these `odds`."""
    count, odds = weights.sum(), odds**FITTED.rivalry
    shares = SHARES[SHARES * count >= 2, None]
    one_place = (ONE_PLACE if len(shares) else 1) / count
    several = np.log1p(shares * (odds - 1)) @ weights * INDEPENDENCE + np.log(SEVERAL_PLACES / max(1, len(shares)))
    logs = np.r_[0, np.log(one_place * (odds @ weights) + 1e-30), several]
    accounts = np.exp(logs - np.logaddexp.reduce(logs))

    def chance(own: Floats) -> Floats:
        rival = own**FITTED.rivalry
        alone = rival / np.maximum(odds @ weights, rival + 1e-30)
        among = accounts[1] * alone + accounts[2:] @ (shares * rival / (1 + shares * (rival - 1)))
        # What is strong enough to be believed against such long odds loses nothing to others as strong.
        return among.clip(own / (own + 3 * count), own / (1 + own))

    return chance


def _odds(scores: Floats) -> Floats:
    return scores / (1 - scores).clip(min=1e-6)
