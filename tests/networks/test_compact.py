import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from whenabouts.core.spans import iou
from whenabouts.data.batch import make_batch
from whenabouts.data.windows import Window
from whenabouts.encoders import EncodedSentence
from whenabouts.encoders.bank import SentenceBank
from whenabouts.inference.decoder import Beliefs
from whenabouts.inference.extents import Runs
from whenabouts.networks.compact import Compact
from whenabouts.networks.grid import candidates_of
from whenabouts.networks.seam import Inputs
from whenabouts.networks.training_free import TrainingFree
from whenabouts.settings.compact import CompactSettings

SENTENCE = EncodedSentence(np.ones((1, 8), np.float16), np.eye(8, dtype=np.float32)[0])
BANK = SentenceBank(normalize(torch.randn(400, 8, generator=torch.Generator().manual_seed(5))))


def batch_of(*videos):
    windows = [Window("v", 0, len(rows), 1, 1.0, len(rows)) for rows in videos]
    return make_batch(windows, videos, range(len(videos)), [[SENTENCE]] * len(videos), torch.device("cpu"), BANK)


def video(count, seed=0):
    return normalize(torch.randn(count, 8, generator=torch.Generator().manual_seed(seed)))


@given(st.integers(1, 300), st.data())
def test_the_grid_is_linear_in_size_and_comes_near_every_span(count, data):
    candidates = candidates_of(batch_of(video(count), video(count + data.draw(st.integers(0, 20)))))
    spans = candidates.spans[0][candidates.mask[0]]
    start = data.draw(st.integers(0, count - 1))
    span = torch.tensor([start, data.draw(st.integers(start + 1, count))])
    assert len(spans) <= 18 * count and spans.max() == count and iou(spans, span).max() >= 0.8


@pytest.mark.parametrize("count", [1, 2, 9, 37])
def test_padding_never_changes_a_score(count):
    torch.manual_seed(0)
    network = Compact(CompactSettings(), Inputs(8, 8, shared_space=True)).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    alone, padded = network(batch_of(video(count))), network(batch_of(video(count), video(60, 1)))
    assert torch.equal(alone.spans[0][alone.mask[0]], padded.spans[0][padded.mask[0]])
    assert torch.allclose(alone.logits[0][alone.mask[0]], padded.logits[0][padded.mask[0]], atol=5e-3)
    assert torch.allclose(alone.presence, padded.presence[:1], atol=5e-3)


@pytest.mark.parametrize("start", [0, 7, 26, 54])
def test_no_training_finds_an_event_wherever_it_is(start):
    rows = video(60) / 10 + video(1, seed=3)
    rows[start : start + 6, 0] += 1
    scores = TrainingFree()(batch := batch_of(normalize(rows)))
    beliefs = Beliefs(scores, scores.log_probabilities())
    best, *others = beliefs.occurrences(3, Runs(batch, torch.tensor([False])))[1][0]
    assert iou(best, torch.tensor([start, start + 6])) > 0.8 and iou(torch.stack(others), best).max() <= 0.25
