"""Where to compute, and in which number type, so that no machine runs one that it only emulates."""

import platform
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch

from whenabouts.core.device_choice import asked_for, resolved


def device() -> torch.device:
    """The one asked for, else CUDA, else MPS, else the CPU."""
    return resolved(asked_for.get() or "auto")


def fast_dtype(device: torch.device) -> torch.dtype:
    """Bfloat16 where the device has instructions for it, else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu" and torch.backends.mkldnn.is_available():
        # On Arm oneDNN's answer is about the hardware; on x86 it also says yes where AVX-512 would emulate.
        native = torch.ops.mkldnn._is_mkldnn_bf16_supported() and (not _is_x86() or _has("avx512_bf16"))
    else:
        native = False
    return torch.bfloat16 if native else torch.float32


def has_onednn(device: torch.device) -> bool:
    """Whether oneDNN's packed kernels are the ones to call. On Arm, PyTorch's own choice already is the fastest."""
    return device.type == "cpu" and _is_x86() and torch.backends.mkldnn.is_available()


def prefers_int8(device: torch.device) -> bool:
    """Whether 8-bit products are worth their rounding: beside native bfloat16 they gain little."""
    return has_onednn(device) and _has("avx2") and fast_dtype(device) == torch.float32


def has_vnni() -> bool:
    """Whether the processor sums 8-bit products in 32 bits. Older ones sum pairs in 16, which can overflow."""
    return _has("avx512_vnni") or _has("avx_vnni")


@cache
def core_pool() -> ThreadPoolExecutor:
    """As many threads as PyTorch may use, in each of which it uses one core."""
    cores = torch.get_num_threads()
    starting = threading.Lock()

    def keep_to_one_core() -> None:
        with starting:
            torch.get_num_threads()  # a thread's first call resets its count, so that must come first
            torch.set_num_threads(1)
            # The call above also set the count for threads yet to start; another thread can put that back.
            with ThreadPoolExecutor(1) as other:
                other.submit(torch.set_num_threads, cores)

    return ThreadPoolExecutor(cores, "encoder", keep_to_one_core)


def _is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def _has(instructions: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(instructions))


@contextmanager
def quick_products(enabled: bool) -> Iterator[None]:
    """Multiply float32 matrices in bfloat16 on a CPU that has it. Unlike autocast, this pays for small networks too."""
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = products.fp32_precision
    if enabled and fast_dtype(torch.device("cpu")) == torch.bfloat16:
        products.fp32_precision = "bf16"
    try:
        yield
    finally:
        products.fp32_precision = before


@contextmanager
def one_core(enabled: bool) -> Iterator[None]:
    """Small tensors gain little from more, and threads that wait for each other crawl on a busy machine."""
    before = torch.get_num_threads()
    torch.set_num_threads(1 if enabled else before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
