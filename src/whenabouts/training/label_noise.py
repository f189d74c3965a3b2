"""A model of how labels go wrong, fitted by EM to the beliefs of networks that never saw those labels.

The true span is hidden. A label is that span seen through one of a few fixed kinds of error, and only the kinds'
shares are learnt. Bayes' rule then gives each label's chance of being right, and where the truth is likely to be.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.dataset import Lesson, Spans
from whenabouts.networks.decoding import log_probabilities
from whenabouts.networks.seam import Scores
from whenabouts.training.objectives import SHARPNESSES

# Errors are in lengths of the true span, and spreads are the scales of logistic distributions.
CAREFUL_SPREAD = 0.04
LOOSE_SPREADS = (0.15, 0.33)
LAGS = (0.3, 0.6, 0.9)
LAG_SPREAD = 0.08
KINDS = (
    "careful",
    *(f"loose {spread}" for spread in LOOSE_SPREADS),
    *(f"late {lag}" for lag in LAGS),
    *(f"early {lag}" for lag in LAGS),
    "misplaced",
)
# Imagined labels of each kind: a small set is taken as careful until it shows otherwise.
PRIOR_COUNTS = torch.tensor([20, 1, 1, *[0.2] * 2 * len(LAGS), 1.0])
# How often each kind leaves a label overlapping the truth by less than half.
WRONG_CHANCES = torch.tensor([0, 0.15, 0.55, *[0.4, 1, 1] * 2, 0.85])
CHANCE_ECHO = 0.01  # for each other label nearby
EM_STEPS = 30
TINY = 1e-12


@dataclass(frozen=True)
class Noise:
    shares: Tensor  # (kinds,)
    sharpness: float
    """What the judging networks' logits are multiplied by."""
    echo_rate: float
    """How often another label repeats a careful one's span, which it does to a careless one only by chance."""

    @staticmethod
    def assumed() -> "Noise":
        return Noise(PRIOR_COUNTS / PRIOR_COUNTS.sum(), 1.0, 0.0)

    @property
    def wrong_share(self) -> float:
        return float(self.shares @ WRONG_CHANCES)


@dataclass(frozen=True, eq=False)
class Verdict:
    kinds: Tensor  # (examples, kinds), the chance of each kind of error
    truth: Tensor  # (spans, candidates), where each span truly is, if the label is not careful; sums to that chance
    belief: Tensor  # (examples, candidates), the judge's own, before it saw the label


def kernels(scores: Scores, lesson: Lesson) -> Tensor:
    """`(spans, kinds, candidates)`: the chance of each labelled span, were that candidate the truth."""
    spans = lesson.spans
    step, duration = lesson.seconds_per_row[spans.owners, None], lesson.durations[spans.owners, None]
    start, end = spans.times[:, :1], spans.times[:, 1:]
    true_start, true_end = scores.spans[spans.owners].unbind(-1)
    length = (true_end - true_start).clamp(min=0)

    def chance(time: Tensor, expected: Tensor, spread: float) -> Tensor:
        """Of landing within half a row of `time`. What falls off an end of the video is labelled at that end."""
        low = torch.where(time < step / 20, -torch.inf, time - step / 2)
        high = torch.where(time > duration - step / 20, torch.inf, time + step / 2)
        precision = 1 / (spread * length + step / 4)
        return ((high - expected) * precision).sigmoid_() - ((low - expected) * precision).sigmoid_()

    in_place = [
        chance(start, true_start, each) * chance(end, true_end, each) for each in (CAREFUL_SPREAD, *LOOSE_SPREADS)
    ]
    end_follows, start_follows = chance(end, start + length, LAG_SPREAD), chance(start, end - length, LAG_SPREAD)
    late = [chance(start, true_start + lag * length, LAG_SPREAD) * end_follows for lag in LAGS]
    early = [chance(end, true_end - lag * length, LAG_SPREAD) * start_follows for lag in LAGS]
    misplaced = end_follows * step / (duration - (end - start) + step)
    return torch.stack([*in_place, *late, *early, misplaced], dim=1)


def span_weights(spans: Spans) -> Tensor:
    """A label's spans share one kind of error; its longest counts in full, and scraps count little."""
    lengths = spans.times.diff()[:, 0]
    return lengths / spans.max(lengths)[spans.owners]


def log_evidence(scores: Scores, lesson: Lesson, chances: Tensor) -> Tensor:
    """`(examples, kinds, sharpnesses)`: how well each kind of error explains each label."""
    beliefs = torch.stack([log_probabilities(scores, each).exp() for each in SHARPNESSES], dim=-1)
    evidence = chances @ beliefs[lesson.spans.owners]
    return lesson.spans.sum(span_weights(lesson.spans)[:, None, None] * (evidence + TINY).log())


def fit(evidence: Tensor, neighbours: Tensor, echoed: Tensor, X) -> tuple[Noise, float]:
    """The noise that best explains all labels' `log_evidence` and echoes, and their mean log-likelihood."""
    peak = evidence.amax(1, keepdim=True)
    relative, alpha = (evidence - peak).exp(), X["alpha"]
    shares = Noise.assumed().shares[:, None].expand(-1, len(SHARPNESSES))
    prior = PRIOR_COUNTS.clone()
    prior[0] += alpha * len(evidence)
    has_neighbours, echo_rate = (neighbours > 0).float(), torch.full((len(SHARPNESSES),), 0.1)
    for _ in range(EM_STEPS):
        joint = relative * shares
        joint[:, 0] *= _echo_odds(neighbours[:, None], echoed[:, None], echo_rate)
        kinds = normalize(joint, p=1, dim=1)
        shares = normalize(kinds.sum(0) + prior[:, None], p=1, dim=0)
        shares[-1] *= X["sponge"]
        shares = normalize(shares, p=1, dim=0)
        echo_rate = X["echo"] * (echoed.float() @ kinds[:, 0]) / (has_neighbours @ kinds[:, 0] + 1)
    likelihood = (joint.sum(1).log() + peak[:, 0]).mean(0) + alpha * shares[0].log()
    best = int(likelihood.argmax())
    return Noise(shares[:, best], SHARPNESSES[best], float(echo_rate[best])), float(likelihood[best])


def _echo_odds(neighbours: Tensor, echoed: Tensor, echo_rate: Tensor | float) -> Tensor:
    """How much likelier a label's echo, or its lack of one, is if the label is careful."""
    by_chance = (1 - (1 - CHANCE_ECHO) ** neighbours).clamp(min=CHANCE_ECHO)
    return torch.where(echoed, 1 + echo_rate * (1 / by_chance - 1), 1 - echo_rate * (neighbours > 0))


def judge(scores: Scores, lesson: Lesson, chances: Tensor, noise: Noise) -> Verdict:
    spans, belief = lesson.spans, log_probabilities(scores, noise.sharpness).exp()
    joint = chances * belief[spans.owners, None]
    evidence = joint.sum(-1) + TINY
    prior = noise.shares.to(belief).repeat(len(lesson), 1)
    prior[:, 0] *= _echo_odds(lesson.neighbours, lesson.echoed, noise.echo_rate)
    kinds = (spans.sum(span_weights(spans)[:, None] * evidence.log()) + prior.log()).softmax(1)
    truth = ((kinds[spans.owners] / evidence)[:, None, 1:] @ joint[:, 1:])[:, 0]
    return Verdict(kinds, truth, belief)
