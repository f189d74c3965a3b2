from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from whenabouts.core import devices
from whenabouts.encoders import int8, kernels

CPU = torch.device("cpu")
needs_onednn = pytest.mark.skipif(not devices.has_onednn(CPU), reason="x86 only")


@needs_onednn
@pytest.mark.parametrize(
    ("machine", "instructions", "dtype", "in_int8"),
    [
        ("x86_64", ["avx2", "avx512_f", "avx512_bf16"], torch.bfloat16, False),
        ("x86_64", ["avx2", "avx512_f", "avx512_vnni"], torch.float32, True),
        ("AMD64", ["sse2"], torch.float32, False),
        ("aarch64", [], torch.bfloat16, False),
    ],
)
def test_bfloat16_is_never_emulated(monkeypatch, machine, instructions, dtype, in_int8):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(instructions, True))
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    assert (devices.fast_dtype(CPU), devices.prefers_int8(CPU)) == (dtype, in_int8)


def test_each_process_of_torchrun_takes_its_own_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert devices.device() == torch.device("cuda", 1)


def test_the_pool_leaves_other_threads_their_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with devices.core_pool.__wrapped__() as pool, ThreadPoolExecutor(1) as later:
            assert pool.submit(torch.get_num_threads).result() == 1
            assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (3, 3)
    finally:
        torch.set_num_threads(before)


@needs_onednn
@pytest.mark.parametrize("activation", [None, "gelu_pytorch_tanh"])
def test_int8_survives_an_outlying_channel(activation):
    torch.manual_seed(0)
    states, weight, bias = torch.randn(1, 20, 128), torch.randn(64, 128) / 11, torch.randn(64)
    states[..., 5], weight[:, 5] = 60, 0  # rounded as they are, the other channels would be out by 13%
    states[0, 0] = 0
    expected = kernels.linear(weight, bias, activation)(states)
    assert (int8.linear(weight, bias, activation)(states) - expected).norm() < 0.07 * expected.norm()
