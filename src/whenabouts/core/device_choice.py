"""The device that a user asked for. Apart from `devices`, so that a verb can take one without importing PyTorch."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast

from whenabouts.core.errors import WhenaboutsError, setting

if TYPE_CHECKING:
    import torch

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_DEVICE_WORDS = re.compile(r"\b(CUDA|cuDNN|CUDNN_|cuBLAS|CUBLAS_|NCCL|HIP|MPS|Metal)")

asked_for: ContextVar[str | None] = ContextVar("device", default=None)


def resolved(name: str) -> "torch.device":
    """Under torchrun, `auto` and `cuda` give this process's own card."""
    import torch

    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise WhenaboutsError(f"{setting('device')} is {name!r}; use auto, cpu, cuda, cuda:N or mps")
    if name == "cpu":
        return torch.device("cpu")
    cards, has_mps = torch.cuda.device_count() if torch.cuda.is_available() else 0, torch.backends.mps.is_available()
    if name in ("auto", "cuda") and cards:
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % cards)
    if name == "auto":
        return torch.device("mps" if has_mps else "cpu")
    found = ["cpu", *(f"cuda:{card}" for card in range(cards)), *["mps"] * has_mps]
    if name not in found:
        raise WhenaboutsError(f"{setting('device')} is {name}, but PyTorch finds only {', '.join(found)} here")
    return torch.device(name)


@contextmanager
def using(device: str | None) -> Iterator[None]:
    """Run the block's networks on `device`. None keeps the caller's choice, or else the best device there is."""
    outside = asked_for.set(asked_for.get() if device is None else str(device))
    try:
        if device is not None:
            resolved(str(device))  # a wrong one is refused before any work
        yield
    finally:
        asked_for.reset(outside)


def on_device(verb: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a verb on the device that its `device` keyword names."""

    @wraps(verb)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with using(cast(str | None, keywords.get("device"))):
            return verb(*arguments, **keywords)

    return run


def device_failure(error: Exception) -> str | None:
    """What to tell the user, if this is the graphics card's error. PyTorch raises most as plain `RuntimeError`s."""
    cause = str(error).strip().partition("\n")[0]
    is_its_own = type(error).__name__ in ("OutOfMemoryError", "AcceleratorError")
    if not (is_its_own or (isinstance(error, RuntimeError) and _DEVICE_WORDS.search(cause))):
        return None
    if "out of memory" in cause:
        fewer = setting("settings", {"queries_per_pass": "N"})
        return f"the GPU ran out of memory; give {setting('device', 'cpu')}, or in training pass fewer queries: {fewer}"
    return f"the GPU failed ({cause}); check its driver, or give {setting('device', 'cpu')}"
