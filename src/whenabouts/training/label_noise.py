"""A model of how labels go wrong, fitted by EM to the beliefs of networks that never saw those labels.

The true span is hidden, and a label is that span seen through one kind of error. The kinds' shares are learnt, for each
labeller. Bayes' rule then gives each label's chance of being right, and where the truth is likely to be.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.data.dataset import Agreement
from whenabouts.data.labelled_batch import LabelledBatch, Spans
from whenabouts.networks.seam import Scores
from whenabouts.training.error_kinds import LAGS, Chances, with_habits
from whenabouts.training.objectives import SHARPNESSES

# Imagined labels of each common kind: a small set is taken as careful until it shows otherwise.
PRIOR_COUNTS = torch.tensor([20, 1, 1, *[0.2] * 2 * len(LAGS), 1.0])
POOLING_COUNT = 30  # imagined labels that draw each group's shares towards those of all labels
# The log-likelihood that a habit must add: against chance, and for each label against the judges' own imprecision.
HABIT_GAIN, HABIT_GAIN_EACH = 12, 0.03
HABIT_SHARES = 0.08, 0.25, 0.7  # tried in a search for one
HABIT_SEARCHES, HABITS_A_SEARCH = 4, 8
EM_STEPS = 40
TINY = 1e-12


class Evidence(NamedTuple):
    """What fitting the noise takes of each label."""

    common: Tensor  # (labels, common kinds, sharpnesses), the log of how well each explains it
    habits: Tensor  # (labels, all habits, sharpnesses), the same in half precision
    agreement: Tensor
    labellers: Tensor


class Noise(NamedTuple):
    shares: Tensor  # (agreements, kinds): two labels seldom agree by chance, so echoed ones have shares of their own
    leanings: Tensor  # (labellers, kinds), the factor on those shares for each labeller
    habits: Tensor  # those that are among the kinds
    sharpness: Tensor  # what the judging networks' logits are multiplied by

    def priors(self, agreement: Tensor, labellers: Tensor) -> Tensor:
        """`(labels, kinds)`."""
        return normalize(self.shares[agreement.cpu()] * self.leanings[labellers.cpu()], p=1).to(agreement.device)


@dataclass(frozen=True, eq=False)
class Verdict:
    kinds: Tensor  # (examples, kinds), the chance of each kind of error
    misplaced: Tensor  # (examples,), the chance of that kind, were there no blind spot
    truth: Tensor  # (spans, candidates), where each span truly is, if the label is not careful; sums to that chance
    belief: Tensor  # (examples, candidates), the judge's own, before it saw the label


def span_weights(spans: Spans) -> Tensor:
    """A label's spans share one kind of error; its longest counts in full, and scraps count little."""
    lengths = spans.times.diff()[:, 0]
    return lengths / spans.max(lengths)[spans.owners]


def evidence_of(scores: Scores, batch: LabelledBatch, chances: Chances) -> Evidence:
    beliefs = torch.stack([scores.log_probabilities(each).clamp(min=-30).exp() for each in SHARPNESSES], dim=1)
    spans, weights = batch.spans, span_weights(batch.spans)[:, None, None]
    common, habits = (spans.sum(weights * (each + TINY).log()) for each in chances.under(beliefs[spans.owners]))
    return Evidence(common, habits.half(), batch.agreement, batch.labellers)


def fit(evidence: Evidence, labellers: int, with_any_habits: bool) -> tuple[Noise, float]:
    """The noise that best explains all labels, and their mean log-likelihood."""
    noise, likelihoods = _fit_shares(evidence, labellers, torch.zeros(0, dtype=torch.long))
    for _ in range(HABIT_SEARCHES * with_any_habits):
        sharpness = int((torch.tensor(SHARPNESSES) - noise.sharpness).abs().argmin())
        found = _telling_habits(evidence.habits[..., sharpness] - likelihoods[:, None], evidence.labellers)
        if len(habits := torch.cat([noise.habits, found]).unique()) == len(noise.habits):
            break
        noise, likelihoods = _fit_shares(evidence, labellers, habits)
    return noise, float(likelihoods.mean())


def _telling_habits(log_ratios: Tensor, labellers: Tensor) -> Tensor:
    """The habit of each labeller, or else of them all, that adds clearly to the kinds which explain them so far."""
    ratios, counts = log_ratios.clamp(max=30).exp(), labellers.bincount()
    ratios[:, 0] = 1  # no error at either end is no habit, though it may fit better than `careful`
    gains = [torch.log1p(share * (ratios - 1)) for share in HABIT_SHARES]
    own = torch.stack([each.new_zeros(len(counts), each.shape[1]).index_add_(0, labellers, each) for each in gains])
    for sums, sizes in (own, counts), (own.sum(1, keepdim=True), counts.sum()):
        gain, habit = sums.amax(0).max(1)
        lead, who = (gain - HABIT_GAIN - HABIT_GAIN_EACH * sizes).topk(min(HABITS_A_SEARCH, len(gain)))
        if lead[0] > 0:
            break
    return habit[who[lead > 0]]


def _fit_shares(evidence: Evidence, labellers: int, habits: Tensor) -> tuple[Noise, Tensor]:
    """And each label's log-likelihood. All sharpnesses are fitted side by side, on the last axis."""
    logs = with_habits(evidence.common, evidence.habits[:, habits].float())
    peak = logs.amax(1, keepdim=True)
    relative = (logs - peak).exp()
    imagined = with_habits(PRIOR_COUNTS[None], torch.ones(1, len(habits)))[..., None]
    priors = normalize(imagined, p=1)
    for _ in range(EM_STEPS):
        kinds = normalize(relative * priors, p=1)
        overall = normalize(kinds.sum(0) + imagined, p=1)
        shares, by_labeller = (
            normalize((POOLING_COUNT * overall).repeat(count, 1, 1).index_add_(0, groups, kinds), p=1)
            for groups, count in ((evidence.agreement, len(Agreement)), (evidence.labellers, labellers))
        )
        leanings = by_labeller / overall if labellers > 1 else torch.ones_like(overall)
        priors = normalize(shares[evidence.agreement] * leanings[evidence.labellers], p=1)
    likelihoods = (relative * priors).sum(1).log() + peak[:, 0]
    best = int(likelihoods.mean(0).argmax())
    noise = Noise(shares[..., best].clone(), leanings[..., best].clone(), habits, torch.tensor(SHARPNESSES[best]))
    return noise, likelihoods[:, best]


def judge(scores: Scores, batch: LabelledBatch, chances: Chances, noise: Noise, blind_spot: float) -> Verdict:
    spans, belief = batch.spans, scores.log_probabilities(float(noise.sharpness)).exp()
    joint = chances.of_kinds(noise.habits) * belief[spans.owners, None]
    evidence = joint.sum(-1) + TINY
    priors = noise.priors(batch.agreement, batch.labellers)
    strict = (spans.sum(span_weights(spans)[:, None] * evidence.log()) + priors.log()).softmax(1)
    kinds = excuse(strict, priors, blind_spot)
    truth = ((kinds[spans.owners] / evidence)[:, None, 1:] @ joint[:, 1:])[:, 0]
    return Verdict(kinds, strict[:, -1], truth, belief)


def excuse(kinds: Tensor, priors: Tensor, blind_spot: float) -> Tensor:
    """Give back to `careful` its part of `misplaced`: `blind_spot` is the share of careful labels that look so."""
    excused = (priors[:, :1] * blind_spot / (1 - blind_spot) / priors[:, -1:]).clamp(max=1) * kinds[:, -1:]
    return torch.cat([kinds[:, :1] + excused, kinds[:, 1:-1], kinds[:, -1:] - excused], dim=1)
