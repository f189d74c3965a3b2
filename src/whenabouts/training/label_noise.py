"""A model of how labels go wrong, fitted by EM to the beliefs of networks that never saw those labels.

The true span is hidden. A label is that span seen through one of a few fixed kinds of error, and only the kinds'
shares are learnt. Bayes' rule then gives each label's chance of being right, and where the truth is likely to be.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from whenabouts.data.dataset import Agreement, LabelledBatch, Spans
from whenabouts.networks.seam import Scores
from whenabouts.training.objectives import SHARPNESSES

# Errors are in lengths of the true span, and spreads are the scales of logistic distributions.
CAREFUL_SPREAD = 0.04
LOOSE_SPREAD = 0.15
LAGS = (0.3, 0.6, 0.9)
LAG_SPREAD = 0.08
# The kinds, in order: careful, loose, moved, late, early, misplaced. This is how far each shifts a label.
SHIFTS = torch.tensor([0, 0, 0, *LAGS, *(-lag for lag in LAGS), 0])
# Imagined labels of each kind: a small set is taken as careful until it shows otherwise.
PRIOR_COUNTS = torch.tensor([20, 1, 1, *[0.2] * 2 * len(LAGS), 1.0])
POOLING_COUNT = 30  # imagined labels that draw each agreement's shares towards those of all labels
# How often each kind leaves a label overlapping the truth by less than half.
WRONG_CHANCES = torch.tensor([0, 0.15, 0.6, *[0.4, 1, 1] * 2, 0.85])
EM_STEPS = 40
TINY = 1e-12


@dataclass(frozen=True)
class Noise:
    shares: Tensor  # (agreements, kinds): two labels seldom agree by chance, so echoed ones have shares of their own
    sharpness: float
    """What the judging networks' logits are multiplied by."""

    def excused(self, blind_spot: float) -> Tensor:
        """`(agreements,)`: the part of `misplaced` that is really careful labels which the judge cannot see.

        `blind_spot` is the share of all careful labels that are taken to look so.
        """
        return (self.shares[:, 0] * blind_spot / (1 - blind_spot) / self.shares[:, -1]).clamp(max=1)


@dataclass(frozen=True, eq=False)
class Verdict:
    kinds: Tensor  # (examples, kinds), the chance of each kind of error
    truth: Tensor  # (spans, candidates), where each span truly is, if the label is not careful; sums to that chance
    belief: Tensor  # (examples, candidates), the judge's own, before it saw the label


def kernels(scores: Scores, batch: LabelledBatch) -> Tensor:
    """`(spans, kinds, candidates)`: the chance of each labelled span, were that candidate the truth."""
    spans = batch.spans
    step, duration = batch.seconds_per_row[spans.owners, None], batch.durations[spans.owners, None]
    start, end = spans.times[:, :1], spans.times[:, 1:]
    true_start, true_end = scores.spans[spans.owners].unbind(-1)
    length = (true_end - true_start).clamp(min=0)

    def chance(time: Tensor, expected: Tensor, spread: float | None) -> Tensor:
        """Of landing within half a row of `time`. What falls off an end of the video is labelled at that end."""
        low = torch.where(time < step / 20, -torch.inf, time - step / 2) - expected
        high = torch.where(time > duration - step / 20, torch.inf, time + step / 2) - expected
        if spread is None:  # CTR's noise: uniform, up to a length either way
            return ((high / (length + step)).clamp_(-1, 1) - (low / (length + step)).clamp_(-1, 1)) / 2
        precision = 1 / (spread * length + step / 4)
        return (high * precision).sigmoid_() - (low * precision).sigmoid_()

    careful, loose, moved = (
        chance(start, true_start, each) * chance(end, true_end, each) for each in (CAREFUL_SPREAD, LOOSE_SPREAD, None)
    )
    moved += chance(start, true_end, None) * chance(end, true_start, None)  # the ends may have crossed
    end_follows, start_follows = chance(end, start + length, LAG_SPREAD), chance(start, end - length, LAG_SPREAD)
    late = [chance(start, true_start + lag * length, LAG_SPREAD) * end_follows for lag in LAGS]
    early = [chance(end, true_end - lag * length, LAG_SPREAD) * start_follows for lag in LAGS]
    misplaced = end_follows * step / (duration - (end - start) + step)
    return torch.stack([careful, loose, moved, *late, *early, misplaced], dim=1)


def span_weights(spans: Spans) -> Tensor:
    """A label's spans share one kind of error; its longest counts in full, and scraps count little."""
    lengths = spans.times.diff()[:, 0]
    return lengths / spans.max(lengths)[spans.owners]


def log_evidence(scores: Scores, batch: LabelledBatch, chances: Tensor) -> Tensor:
    """`(examples, kinds, sharpnesses)`: how well each kind of error explains each label."""
    beliefs = torch.stack([scores.log_probabilities(each).exp() for each in SHARPNESSES], dim=-1)
    evidence = chances @ beliefs[batch.spans.owners]
    return batch.spans.sum(span_weights(batch.spans)[:, None, None] * (evidence + TINY).log())


def fit(evidence: Tensor, agreement: Tensor) -> tuple[Noise, float]:
    """The noise that best explains all labels' `log_evidence`, and their mean log-likelihood."""
    peak = evidence.amax(1, keepdim=True)
    relative = (evidence - peak).exp()
    shares = normalize(PRIOR_COUNTS, p=1, dim=0)[:, None].expand(len(Agreement), -1, len(SHARPNESSES))
    for _ in range(EM_STEPS):
        counts = torch.zeros(shares.shape).index_add_(0, agreement, normalize(relative * shares[agreement], p=1))
        overall = normalize(counts.sum(0) + PRIOR_COUNTS[:, None], p=1, dim=0)
        shares = normalize(counts + POOLING_COUNT * overall, p=1)
    likelihood = ((relative * shares[agreement]).sum(1).log() + peak[:, 0]).mean(0)
    best = int(likelihood.argmax())
    return Noise(shares[..., best].clone(), SHARPNESSES[best]), float(likelihood[best])


def judge(scores: Scores, batch: LabelledBatch, chances: Tensor, noise: Noise, blind_spot: float) -> Verdict:
    spans, belief = batch.spans, scores.log_probabilities(noise.sharpness).exp()
    joint = chances * belief[spans.owners, None]
    evidence = joint.sum(-1) + TINY
    prior = noise.shares.to(belief)[batch.agreement]
    kinds = (spans.sum(span_weights(spans)[:, None] * evidence.log()) + prior.log()).softmax(1)
    kinds = excuse(kinds, noise.excused(blind_spot).to(belief)[batch.agreement])
    truth = ((kinds[spans.owners] / evidence)[:, None, 1:] @ joint[:, 1:])[:, 0]
    return Verdict(kinds, truth, belief)


def excuse(kinds: Tensor, excused: Tensor) -> Tensor:
    """Move a part of each row's `misplaced` to `careful`."""
    moved = (excused * kinds[:, -1])[:, None]
    return torch.cat([kinds[:, :1] + moved, kinds[:, 1:-1], kinds[:, -1:] - moved], dim=1)
