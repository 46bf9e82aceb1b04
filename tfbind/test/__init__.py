"""Unit tests, and questions about the build. For comparing with TensorFlow, see `tfbind.testing`."""

from __future__ import annotations

import typing as _typing
from typing import Any

from tfbind._namespaces import lazy_listing, serve_lazily
from tfbind._native import protos
from tfbind._native.handles import buffer_bytes, call, own
from tfbind._native.library import lib
from tfbind._runtime import context

if _typing.TYPE_CHECKING:
    from tfbind.test._case import *
    from tfbind.test._jacobians import *


def gpu_device_name() -> str:
    """The name of the first GPU, or an empty string."""
    names = [name for name, kind in context.devices_of(context.handle()) if kind == "GPU"]
    return names[0][names[0].index("/device:") :] if names else ""


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Whether ops can run on a GPU."""
    found = bool(gpu_device_name()) and (not cuda_only or is_built_with_cuda())
    if found and min_cuda_compute_capability is not None:
        raise ValueError("`min_cuda_compute_capability` is not supported: the C API does not report that.")
    return found


def _has_kernel(op: str, device: str) -> bool:
    kernels = own(call(lib.TF_GetRegisteredKernelsForOp, op.encode()), lib.TF_DeleteBuffer)
    return any(k.device_type == device for k in protos.KernelList.FromString(buffer_bytes(kernels)).kernel)


def is_built_with_xla() -> bool:
    """Whether the native library can compile functions."""
    return _has_kernel("XlaLaunch", "CPU")


def is_built_with_gpu_support() -> bool:
    """Whether the native library has GPU kernels, be there a GPU or not."""
    return _has_kernel("MatMul", "GPU")


def is_built_with_rocm() -> bool:
    """Whether the library's GPU kernels are for AMD's ROCm."""
    return is_built_with_gpu_support() and bool(lib.tfb_symbol(b"hipInit"))


def is_built_with_cuda() -> bool:
    """Whether the library's GPU kernels are for NVIDIA's CUDA."""
    return is_built_with_gpu_support() and not is_built_with_rocm()


__all__ = [
    "gpu_device_name",
    "is_built_with_cuda",
    "is_built_with_gpu_support",
    "is_built_with_rocm",
    "is_built_with_xla",
    "is_gpu_available",
]
_SOURCES = [f"{__name__}._jacobians", f"{__name__}._case"]
serve_lazily(__name__, _SOURCES)
__dir__ = lazy_listing(__name__, _SOURCES)
