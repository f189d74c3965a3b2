"""Every constant of picture search that was fitted to data. `python -m benchmarks.fit_constants` fits them again."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpanWeights:
    """Of the terms in a candidate's logit with no training."""

    match: float = 0.48
    """How well its rows match, and how like they are to the rows that match best."""
    scaled_match: float = 0.96
    """How well they match, beside how well everyday sentences do."""
    contrast: float = 0.51
    """With the rest of the window."""
    motion: float = 0.49
    change: float = 0.32
    """In the picture, at its two ends."""
    log_length: float = 1.08
    share: float = -1.48
    """Of the window that it fills."""
    edges: float = 1.27
    """How many ends of the window it touches. Every event that was under way there is cut to that end."""


@dataclass(frozen=True)
class ScoreWeights:
    """Of the terms in the logits that a moment's things are seen, and that its action then happens."""

    evidence: float = 2.03
    log_tokens: float = -0.94
    bias: float = -2.09
    action_lead: float = -0.16
    action_stillness: float = -6.22
    bare_action: float = -0.59
    action_bias: float = 2.42


@dataclass(frozen=True)
class SearchWeights:
    """Of the terms that are added to a window's logit in a search of many."""

    log_size: float = -0.44
    evidence: float = -0.21
    """The logit itself."""
    bias: float = -0.44
    lead: float = 0.68
    """Over the best window, so never above zero."""


@dataclass(frozen=True)
class Fitted:
    spans: SpanWeights = SpanWeights()
    scores: ScoreWeights = ScoreWeights()
    search: SearchWeights = SearchWeights()


FITTED = Fitted()
