"""Each loss against values worked out by hand, on the six candidates of a three-second video."""

from dataclasses import replace
from math import exp, log

import pytest
import torch

from whenabouts.networks.seam import Scores
from whenabouts.settings.hierarchy import LevelSettings
from whenabouts.training.mi_pul import bag_of, coarser_loss

CANDIDATES = [[0, 1], [1, 2], [0, 2], [2, 3], [1, 3], [0, 3]]
CHANCES = [0.8, 0.2, 0.5, 0.6, 0.7, 0.9]
SIMILARITY = [0.3, 0.1, 0.2, 0.9, 0.0, 0.1]
TARGET = [0, 0, 1, 0, 0, 1 / 3]
IOU_LOSS = -(log(0.2 * 0.8 * 0.5 * 0.4 * 0.3) + log(0.9) / 3 + 2 * log(0.1) / 3) / 6
UNLABELLED_AS_NEGATIVE = -log(0.4 * 0.3 * 0.1) / 3


def scores_of(chances=CHANCES):
    logits = torch.tensor([chances]).logit().requires_grad_()
    spans = torch.tensor([CANDIDATES], dtype=torch.float32)
    level = Scores(logits, torch.ones(1, 6, dtype=torch.bool), spans, similarity=torch.tensor([SIMILARITY]))
    return replace(level, coarser=(level,))


def loss_of(scores, span=(0.0, 2.0), labelled=True, is_whole=False, **settings):
    label = torch.tensor([[span]]), torch.tensor([[labelled]]), torch.tensor([TARGET])
    return coarser_loss(scores, *label, torch.tensor([[is_whole]]), LevelSettings(**settings))


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([[0, 2]], [[0, 1], [1, 2], [0, 2]]),
        ([[1.4, 2.1]], [[1, 2], [2, 3], [1, 3]]),
        ([[0.99999, 2.00001]], [[1, 2]]),
        ([[2.4, 2.5]], [[2, 3]]),
        ([[0, 1], [2, 3]], [[0, 1], [2, 3]]),
    ],
)
def test_the_bag_is_what_lies_inside_the_label_snapped_outward(spans, expected):
    bag = bag_of(scores_of(), torch.tensor([spans], dtype=torch.float32), torch.ones(1, len(spans), dtype=torch.bool))
    assert torch.tensor(CANDIDATES)[bag[0]].tolist() == expected


def test_mi_pul_is_eq_10():
    a = [exp(power) / (exp(3) + exp(1) + exp(2)) for power in (3, 1, 2)]
    prior = 1 / 3  # of the three unlabelled candidates, one is as similar as the bag
    positive = -(a[0] * log(0.8) + a[1] * log(0.2) + a[2] * log(0.5))
    as_negative = -(a[0] * log(0.2) + a[1] * log(0.8) + a[2] * log(0.5))
    loss = loss_of(scores_of(), weight=2, prior=None)
    assert loss.per_query.item() == pytest.approx(2 * (prior * (positive - as_negative) + UNLABELLED_AS_NEGATIVE))
    assert loss.closed == 0


def test_eq_10_as_printed():
    positive = -(0.3 * log(0.8) + 0.1 * log(0.2) + 0.2 * log(0.5)) / 3
    as_negative = -log(0.2 * 0.8 * 0.5) / 3
    loss = loss_of(scores_of(), risk="printed", prior=0.2)
    assert loss.per_query.item() == pytest.approx(0.2 * (positive - as_negative) + UNLABELLED_AS_NEGATIVE)
    closed = scores_of([0.9, 0.9, 0.9, 0.01, 0.01, 0.01])
    loss_of(closed, risk="printed").per_query.backward()
    assert not closed.logits.grad[0, 3:].any()


def test_pul_is_eq_8():
    expected = 0.2 * (-log(0.8 * 0.2 * 0.5) + log(0.2 * 0.8 * 0.5)) / 3 + UNLABELLED_AS_NEGATIVE
    assert loss_of(scores_of(), loss="pul", prior=0.2).per_query.item() == pytest.approx(expected)


def test_a_closed_clamp_raises_the_unlabelled_scores():
    scores = scores_of([0.9, 0.9, 0.9, 0.01, 0.01, 0.01])
    loss = loss_of(scores, prior=0.4)
    assert loss.per_query.item() == pytest.approx(-0.4 * log(0.9), rel=1e-5)
    assert loss.closed == 1
    loss.per_query.sum().backward()
    assert scores.logits.grad.sign().tolist() == [[1, 1, 1, -1, -1, -1]]


@pytest.mark.parametrize("given", [{"loss": "ground_truth"}, {"is_whole": True}, {"span": (0.0, 3.0)}])
def test_where_the_iou_loss_applies(given):
    assert loss_of(scores_of(), **given).per_query.item() == pytest.approx(IOU_LOSS)


def test_label_smoothing_mixes_in_an_even_target():
    even = -sum(log(chance * (1 - chance)) for chance in CHANCES) / 12
    assert loss_of(scores_of(), loss="label_smoothing").per_query.item() == pytest.approx(0.9 * IOU_LOSS + 0.1 * even)


def test_a_query_without_a_span_teaches_nothing():
    scores = scores_of()
    loss = loss_of(scores, span=(0.0, 0.0), labelled=False).per_query
    loss.sum().backward()
    assert loss.item() == 0
    assert not scores.logits.grad.any()
