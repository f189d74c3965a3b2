"""The code that only a GPU takes, run on the CPU."""

import pytest
import torch

from whenabouts.networks.published.sentence import Lstm
from whenabouts.networks.published.sparse_convolution import SparseConvolution, Taps


@pytest.mark.parametrize("kernel", [1, 3, 5])
def test_the_dense_convolution_equals_the_sparse_one(kernel):
    torch.manual_seed(0)
    inputs, outputs = (torch.rand(7, 9) < 0.4).nonzero(), (torch.rand(9, 6) < 0.5).nonzero()
    layer, taps = SparseConvolution(4, 6, kernel), Taps(inputs, outputs, kernel)
    values, weights = torch.randn(len(inputs), 3, 4, requires_grad=True), torch.randn(len(outputs), 3, 6)
    sparse, dense = (
        (out, *torch.autograd.grad((out * weights).sum(), [values, *layer.parameters()]))
        for out in (layer(values, taps), layer.on_whole_grid(values, taps))
    )
    torch.testing.assert_close(dense, sparse)
    assert layer.to("meta")(values.to("meta"), taps.to("meta")).shape == weights.shape


def test_an_lstm_leaves_cudas_autocast(monkeypatch):
    seen = []
    monkeypatch.setattr(
        torch.nn.LSTM, "forward", lambda _, words, hx: seen.append((words.dtype, torch.is_autocast_enabled("cuda")))
    )
    torch.set_autocast_enabled("cuda", True)
    try:
        Lstm(4, 4)(torch.zeros(2, 4, dtype=torch.bfloat16))
        assert (seen, torch.is_autocast_enabled("cuda")) == ([(torch.float32, False)], True)
    finally:
        torch.set_autocast_enabled("cuda", False)
