"""Where to compute, and in which number type, so that no machine runs one that it only emulates."""

import os
import platform

import torch


def device() -> torch.device:
    """CUDA (under torchrun, this process's own card), else MPS, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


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


def _is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def _has(instructions: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(instructions))
