from unittest.mock import MagicMock

import pytest
import torch

from whenabouts.training import processes


@pytest.fixture
def distributed(monkeypatch):
    monkeypatch.setattr(processes, "distributed", stand_in := MagicMock())
    return stand_in


@pytest.mark.parametrize(
    ("device", "has_nccl", "backend"), [("cuda:0", True, "nccl"), ("cuda:0", False, "gloo"), ("mps", True, "gloo")]
)
def test_nccl_is_chosen_only_where_pytorch_has_it(distributed, monkeypatch, device, has_nccl, backend):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(processes.devices, "device", lambda: torch.device(device))
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    distributed.is_initialized.return_value, distributed.is_nccl_available.return_value = False, has_nccl
    processes.join()
    distributed.init_process_group.assert_called_once_with(backend)


@pytest.mark.parametrize(("backend", "carried_on"), [("gloo", "cpu"), ("nccl", "meta")])
def test_gloo_is_handed_only_tensors_on_the_cpu(distributed, monkeypatch, backend, carried_on):
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: torch.zeros(tensor.shape))  # meta has no values to copy
    distributed.get_backend.return_value, distributed.get_world_size.return_value = backend, 2
    weight = torch.zeros(2, 3, device="meta", requires_grad=True)
    processes.add_up_gradients([weight])
    assert (distributed.all_reduce.call_args.args[0].device.type, weight.grad.device.type) == (carried_on, "meta")
