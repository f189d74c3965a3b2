"""CTR's equations against values worked out by hand."""

import math

import numpy as np
import pytest
import torch

from whenabouts.core.spans import Span
from whenabouts.data.labelled_batch import Spans
from whenabouts.networks.seam import Scores
from whenabouts.settings.teaching import TeachingSettings
from whenabouts.training.mixture import Mixture, clean_probabilities
from whenabouts.training.objectives import Nearby, cross_entropy, iou_target
from whenabouts.training.refinement import curriculum_loss, disagreement, refine, sharpen

REPAIRED = TeachingSettings()


def scores_of(probabilities, spans=((0, 4), (0, 3), (2, 6), (0, 4))):
    """The last candidate is masked."""
    logits = torch.tensor([[*probabilities, 0.99]]).logit()
    return Scores(logits, torch.tensor([[True, True, True, False]]), torch.tensor([spans]).float())


def spans_of(*spans):
    return Spans.of([[Span(*span) for span in spans]], torch.device("cpu"))


def close(tensor, *values):
    return tensor.flatten().tolist() == pytest.approx(values, abs=1e-4)


def test_the_target_is_the_scaled_iou_of_valid_candidates():
    assert close(iou_target(scores_of([0.5] * 3), spans_of((0, 4)), (0.5, 1)), 1, 0.5, 0, 0)
    assert close(iou_target(scores_of([0.5] * 3), spans_of((0, 4), (2, 6)), (0.3, 0.7)), 1, 1, 1, 0)


def test_a_label_shorter_than_every_candidate_gives_its_best_one_a_target_of_one():
    assert close(iou_target(scores_of([0.5] * 3), spans_of((0, 0.5)), (0.5, 1)), 0, 1, 0, 0)


@pytest.mark.parametrize(("latitude", "expected"), [(0, (0.8, 0.2, 0, 0)), (0.5, (0.5, 0.5, 0, 0))])
def test_a_label_as_a_distribution_leans_to_the_near_spans_that_are_believed(latitude, expected):
    scores = scores_of([0.2, 0.8, 0.99])  # odds of 1 to 16 between the two that are near
    assert close(Nearby.of(scores, spans_of((0, 4))).distribution(scores, latitude), *expected)


def test_latitude_never_moves_a_label_from_one_of_its_spans_to_another():
    scores = scores_of([0.01, 0.99, 0.5], spans=((0, 2), (4, 6), (8, 9), (0, 2)))
    assert close(Nearby.of(scores, spans_of((0, 2), (4, 6))).distribution(scores, 0.9), 0.5, 0.5, 0, 0)


def test_eq_2_and_3_average_over_valid_candidates():
    expected = -(math.log(0.8) + math.log(0.5) + math.log(0.9)) / 3
    assert close(cross_entropy(scores_of([0.8, 0.5, 0.1]), torch.tensor([[1, 0.5, 0, 0]])), expected)


def test_disagreement_is_one_less_the_cosine():
    assert close(disagreement(scores_of([0.6, 0.8, 1e-6]), torch.tensor([[1.0, 0, 0, 0]]), REPAIRED), 0.4)


def test_eq_4_and_5():
    mixture = Mixture("gaussian", np.array([0.75, 0.25]), np.array([0.2, 0.6]), np.array([0.01, 0.01]))
    assert mixture.densities(np.array([0.2]))[0] == pytest.approx([2.99207, 0.000335], abs=1e-5)
    assert mixture.posteriors(np.array([0.4, 0.5]))[:, 0] == pytest.approx([0.75, 3 / (3 + math.exp(4))])


@pytest.mark.parametrize("family", ["gaussian", "beta"])
def test_the_mixture_divides_two_groups_and_leaves_one_alone(family):
    random = np.random.default_rng(0)
    clean = clean_probabilities(np.r_[random.normal(1, 0.1, 300), random.normal(2, 0.2, 200)], family) > 0.5
    assert clean[:300].mean() > 0.97 and clean[300:].mean() < 0.03
    assert (clean_probabilities(np.full(50, 0.3), family) == 1).all()
    assert (clean_probabilities(alike := random.normal(size=500), family) == 1).all()
    assert clean_probabilities(alike, family, guarded=False).mean() < 0.9


def test_eq_7_as_printed_and_repaired():
    target = torch.tensor([[0.8, 0.4, 0.0]])
    assert close(sharpen(target, TeachingSettings(sharpening="sum")), 0.8, 0.2, 0)
    assert close(sharpen(target / 2, TeachingSettings(sharpening="sum")), 0.8, 0.2, 0)
    assert close(sharpen(target / 2, REPAIRED), 0.4, 0.1, 0)
    assert close(sharpen(target * 0, REPAIRED), 0, 0, 0)


def test_eq_6_and_8():
    target, teacher, student = (torch.tensor([row] * 2) for row in ([1.0, 0], [0.2, 0.8], [0.4, 0.4]))
    given = target, teacher, student, torch.tensor([0.75, 0.1]), torch.tensor([True, False])
    assert close(refine(*given, TeachingSettings(sharpen_clean=False)), 0.8, 0.2, 0.3, 0.6)
    assert close(refine(*given, REPAIRED), 0.8, 0.05, 0.3, 0.6)


def test_eq_9():
    scores, target, half = scores_of([0.5] * 3), torch.tensor([[1, 0.5, 0, 0]]), math.log(2)

    def loss(**changes):
        return curriculum_loss(scores, target, 5, TeachingSettings(**changes))

    assert close(loss(controllers=False, balanced_weights=False), half)
    # One candidate of three is relevant: it weighs 3, and the others 1.5.
    assert close(loss(controllers=False), (3 + 1.5 + 1.5) * half / 3)
    assert close(loss(controllers=False, balancing="terms"), (3 * 1.5 + 1.5 * 1.5) * half / 3)
    # The three predictions tie, so all count as relevant.
    assert close(loss(controllers=False, counted_on="predictions"), half)
    # At stage 5, η is the term's likelihood to the power 1 / 2.
    assert close(loss(balanced_weights=False), (2 * 0.5**0.5 + 0.5**0.25) * half / 3)


def test_being_confidently_wrong_is_still_pushed_against():
    scores = scores_of([1e-4, 0.5, 0.5])
    scores.logits.requires_grad_()
    curriculum_loss(scores, torch.tensor([[1.0, 0, 0, 0]]), 1, REPAIRED).sum().backward()
    assert scores.logits.grad[0, 0] < 0 and scores.logits.grad[0, 3] == 0
