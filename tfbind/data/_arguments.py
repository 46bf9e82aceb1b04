"""Arguments that many dataset ops share: counts, seeds and paths."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from tfbind._runtime import seeds
from tfbind._runtime.capacity import has_memory
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.io._paths import SCHEME, local_path
from tfbind.random._seeds import get_seed

AUTOTUNE = -1
INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2
_HUGE = 1 << 24
BYTES_PER_SLOT = 24  # an empty std::vector


def int64(value: Any, default: int | None = None) -> Tensor:
    """A count as the ops take it."""
    return convert_to_tensor(default if value is None else value, dtypes.int64)


def is_huge(count: Tensor) -> bool:
    """Whether a count is so large that it probably means "all"."""
    known = static_value(count)
    return known is not None and known.ndim == 0 and int(known) > _HUGE


def _fits(size: int) -> bool:
    """Whether so many bytes would be granted, and are there."""
    return size <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") and has_memory(size)


def check_room(count: Any, bytes_each: int, role: str) -> None:
    """Refuse a count for which a kernel would reserve more memory than there is, and so end the process."""
    known = static_value(count) if isinstance(count, Tensor) else count
    if known is not None and np.ndim(known) == 0 and not _fits(int(known) * bytes_each):
        raise ValueError(f"`{role}` asks for room for {known} items, which is more than this machine has.")


def reserved(value: Any, bytes_each: int, role: str, default: int | None = None) -> Tensor:
    """`int64` for a count of items that the kernel makes room for at once."""
    count = int64(value, default)
    check_room(count, bytes_each, role)
    return count


def buffer_size_for(dataset: Any, value: Any, role: str) -> Tensor:
    """`reserved` for a buffer of elements. It need not be much longer than the dataset."""
    count = int64(value)
    if local.graph is None and is_huge(count) and 0 <= int(dataset.cardinality()) < int(count.numpy()):
        count = dataset.cardinality() + 1
    return reserved(count, BYTES_PER_SLOT, role)


def determinism(deterministic: bool | None) -> str:
    """The `deterministic` attr. By default the dataset's options decide."""
    return "default" if deterministic is None else "true" if deterministic else "false"


def seed_inputs(seed: Any) -> tuple[Tensor, Tensor]:
    """The two seeds of a random dataset, which are zeros if nothing is seeded."""
    if not isinstance(seed, Operand):
        first, second = get_seed(seed)
        if first is None and seeds.shared and local.graph is None:  # workers must all shuffle alike
            first, second = seeds.shared.randrange(1, seeds.LIMIT), 0
        return int64(first, 0), int64(second, 0)
    first, given = get_seed(1)[0], int64(seed) % seeds.LIMIT
    return int64(first), given if first else ops.SelectV2(ops.Equal(given, 0), int64(seeds.LIMIT), given)


def _plain_paths(paths: Any) -> Any:
    if isinstance(paths, (list, tuple)) or (isinstance(paths, np.ndarray) and paths.ndim):
        return [_plain_paths(path) for path in paths]
    return os.fsencode(paths) if isinstance(paths, (os.PathLike, str)) else paths


def local_paths(paths: Any, role: str) -> Tensor:
    """Paths as a string tensor. One with a remote scheme is refused, at run time if need be."""
    tensor = convert_to_tensor(_plain_paths(paths), dtype_hint=dtypes.string)
    if tensor.dtype is not dtypes.string:
        raise TypeError(f"`{role}` must be paths, but has the dtype {tensor.dtype.name}.")
    known = static_value(tensor)
    if known is not None:
        for path in np.ravel(known):
            local_path(path)
        return tensor
    flat = ops.Reshape(tensor, (-1,))
    has_scheme = ops.StaticRegexFullMatch(flat, pattern=SCHEME.pattern + r"\C*")
    allowed = ~has_scheme | ops.StaticRegexFullMatch(flat, pattern=r"file://\C*")
    message = convert_to_tensor("tfbind reads and writes local files only, so it cannot use the scheme of")
    with local.graph.control_dependencies([ops.Assert(ops.All(allowed, 0), [message, flat])]):
        return ops.Identity(tensor)
