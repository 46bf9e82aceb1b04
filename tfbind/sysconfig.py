"""Where the native library is, and how to compile a custom op against it."""

from __future__ import annotations

import os
from typing import Any

from tfbind import test
from tfbind._namespaces import serve_lazily
from tfbind._native import library

_FRAMEWORK = "libtensorflow_framework.so.2"

# As in every release that tfbind can load.
CXX11_ABI_FLAG = 1
CXX_VERSION = 201703
MONOLITHIC_BUILD = 0


def get_lib() -> str:
    """The folder of the library."""
    if not (folder := os.path.dirname(library.path)):
        raise RuntimeError(f"The system found {library.path}, so its folder is unknown. Set TFBIND_LIBRARY.")
    return os.path.abspath(folder)


def get_include() -> str:
    """The folder of the headers: inside a wheel's folder, and beside the `lib` of a libtensorflow."""
    inside, beside = (os.path.join(folder, "include") for folder in (get_lib(), os.path.dirname(get_lib())))
    return beside if os.path.isdir(beside) and not os.path.isdir(inside) else inside


def get_compile_flags() -> list[str]:
    """The flags for compiling a custom op."""
    abi = f"-D_GLIBCXX_USE_CXX11_ABI={CXX11_ABI_FLAG}"
    return [f"-I{get_include()}", abi, "--std=c++17", "-DEIGEN_MAX_ALIGN_BYTES=64"]


def get_link_flags() -> list[str]:
    """The flags for linking a custom op."""
    return [f"-L{get_lib()}", f"-l:{_FRAMEWORK}"]


def get_build_info() -> dict[str, Any]:
    """The kinds of GPU support that the library was built with."""
    return {
        "is_cuda_build": test.is_built_with_cuda(),
        "is_rocm_build": test.is_built_with_rocm(),
        "is_tensorrt_build": test._has_kernel("TRTEngineOp", "GPU"),
    }


__all__ = [
    "CXX11_ABI_FLAG",
    "CXX_VERSION",
    "MONOLITHIC_BUILD",
    "get_build_info",
    "get_compile_flags",
    "get_include",
    "get_lib",
    "get_link_flags",
]
serve_lazily(__name__)
