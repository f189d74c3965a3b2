"""The presets' MS-2D-TAN against its authors' layers, written densely: whole maps, masked only at the start."""

import pytest
import torch
from torch.nn import functional as F

from whenabouts.data.batch import Batch, Text
from whenabouts.networks.published.ms_tan import MsTan
from whenabouts.networks.seam import Inputs
from whenabouts.settings.backbones import MsTanSettings
from whenabouts.settings.published import MS_TAN

WIDTH, CLIPS, LENGTHS, KERNEL, ROWS_PER_CLIP = 8, 16, 4, 5, 4


def dense_spans(network, rows, counts):
    """By length in clips, the features of each start and whether that span is in its video."""
    mask = (torch.arange(CLIPS) < counts[:, None]).float()[:, None]
    values = F.avg_pool1d(network.project_rows(rows).relu().mT, ROWS_PER_CLIP) * mask
    lengths = [1, 2, 3, 4, 6, 8, 12, 16]
    for length, link, (kernel, stride) in zip(lengths, network.links, network.chain.links, strict=True):
        values = F.conv1d(values, link.convolve.weight.unflatten(1, (kernel, WIDTH)).mT, stride=stride)
        values = F.batch_norm(values, link.mean, link.variance, link.gain, link.shift, network.training)
        mask = -F.max_pool1d(-mask, kernel, stride)
        values = values.tanh() * mask
        yield length, (values, mask)


def dense_logits(network, batch):
    """For each query, the logit of each span in its video: by scale, then length, then start."""
    spans, found = dict(dense_spans(network, batch.rows, batch.row_counts // ROWS_PER_CLIP)), []
    for scale, convolutions in enumerate(network.scales):
        starts = CLIPS // 2**scale
        values, mask = torch.zeros(2, WIDTH, starts, LENGTHS), torch.zeros(2, 1, starts, LENGTHS)
        for column in range(LENGTHS):
            length = (column + 1) * 2**scale
            step = 2**scale // (1 if length <= 4 else 2 if length <= 8 else 4)
            for whole, part in zip((values, mask), spans[length], strict=True):
                whole[:, :, : starts - column, column] = part[..., ::step]
        values = network.project_spans(values.movedim(1, -1)).movedim(-1, 1)
        values = F.normalize(values * network.reader(batch.text)[..., None, None]) * mask
        for layer in convolutions.layers:
            weight = layer.weight.permute(1, 2, 0).unflatten(2, (KERNEL, KERNEL))
            values = F.conv2d(values, weight, layer.bias, padding=KERNEL // 2)
            values = values[:, :-1].relu() * values[:, -1:].sigmoid()
        logits = convolutions.head(values.movedim(1, -1))[..., 0]
        found.append([logits[query].T[mask[query, 0].T > 0] for query in range(2)])
    return [torch.cat(each) for each in zip(*found, strict=True)]


def network_of(**changes):
    torch.manual_seed(0)
    small = {"width": WIDTH, "padded_clips": CLIPS, "lengths": LENGTHS, "kernel": KERNEL}
    return MsTan(MsTanSettings(**MS_TAN["charades"] | small | changes), Inputs(6, 6, shared_space=False))


def batch_of(*clips):
    counts = ROWS_PER_CLIP * torch.tensor(clips)
    rows = F.normalize(torch.randn(2, ROWS_PER_CLIP * max(CLIPS, *clips), 6), dim=-1)
    text = Text(torch.randn(2, 3, 6), torch.ones(2, 3, dtype=torch.bool), torch.randn(2, 6))
    return Batch(rows, counts, torch.full((2,), 1 / 6), counts / 6, torch.arange(2), text)


@pytest.mark.parametrize("training", [True, False])
def test_the_preset_gives_the_dense_networks_scores(training):
    network, batch = network_of().train(training), batch_of(13, 6)
    scores = network(batch)
    for logits, mask, expected in zip(scores.logits, scores.mask, dense_logits(network, batch), strict=True):
        torch.testing.assert_close(logits[mask], expected, atol=1e-5, rtol=0)
        assert logits[mask].abs().max() < 1  # no starting bias


@pytest.mark.parametrize("change", [{"mask_layers": True}, {"normalise_padding": False}, {"scale_rows": True}])
def test_each_departure_would_be_seen(change):
    network, batch = network_of(**change), batch_of(13, 6)
    network.project_rows.bias.data.fill_(0.3)
    scores = network(batch)
    assert (scores.logits[1][scores.mask[1]] - dense_logits(network, batch)[1]).abs().max() > 1e-3


def test_a_longer_video_in_the_batch_changes_no_score():
    network, long = network_of().eval(), batch_of(15, 40)
    short = Batch(
        long.rows, long.row_counts[[0, 0]], long.seconds_per_row, long.durations[[0, 0]], torch.arange(2), long.text
    )
    first, second = network(long), network(short)
    torch.testing.assert_close(first.logits[0][first.mask[0]], second.logits[0][second.mask[0]])
