"""Sharing a run among the processes that `torchrun` starts. With one process, each function here does nothing."""

import atexit
import logging
import os
from collections.abc import Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from whenabouts.core import devices
from whenabouts.core.console import log

Item = TypeVar("Item")


def join() -> None:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1 and not distributed.is_initialized():
        device = devices.device()
        if device.type == "cuda":
            torch.cuda.set_device(device)
        # PyTorch for Windows has CUDA but no NCCL.
        distributed.init_process_group("nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo")
        atexit.register(distributed.destroy_process_group)
        if rank():
            log.setLevel(logging.WARNING)  # the first process speaks for all


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def own_share(items: Sequence[Item]) -> Sequence[Item]:
    """This process's run of the items. Shares are uneven rather than padded, so nothing counts twice."""
    return items[len(items) * rank() // count() : len(items) * (rank() + 1) // count()]


def gather(items: list[Item]) -> list[Item]:
    """All processes' items, in the order of their ranks."""
    if count() == 1:
        return items
    shares: list[Any] = [None] * count()
    distributed.all_gather_object(shares, items)
    return [item for share in shares for item in share]


def add_up_gradients(weights: Sequence[Tensor]) -> None:
    if count() == 1:
        return
    flat = torch.cat([(torch.zeros_like(each) if each.grad is None else each.grad).flatten() for each in weights])
    carried = flat if distributed.get_backend() == "nccl" else flat.cpu()  # gloo takes no MPS tensors
    distributed.all_reduce(carried)
    flat = carried.to(flat.device)
    for each, gradient in zip(weights, flat.split([each.numel() for each in weights]), strict=True):
        each.grad = gradient.view_as(each)
