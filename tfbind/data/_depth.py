"""Refusing a pipeline that would overflow a stack: the runtime goes through its steps by recursion."""

from __future__ import annotations

from typing import Any

from tfbind._native import errors
from tfbind._native.library import lib
from tfbind._runtime.state import local
from tfbind._values.tensor import Tensor

_STEP_BYTES = 2048  # of stack. The hungriest steps take about 1400
_OTHER_BYTES = 1 << 16
_CALLER_BYTES = 1 << 17  # so that what could be built can also be run, from inside a program
_SURELY_FITS = 16  # steps
# In steps. Long chains of these are in real use, and each takes about 340 bytes.
SHORT_STEPS = {"ConcatenateDataset": 0.25}


def _added_by(function: Any) -> float:
    """The longest chain of steps in a traced function."""
    return getattr(getattr(function, "graph", None), "_dataset_depth", 0)


def measure(handle: Any, step: float) -> None:
    """Give a new handle its `_depth`, from what it keeps: its inputs, and the functions that it calls."""
    kept = getattr(handle, "_kept", [])
    parts = kept if type(kept) is list else [kept]
    inputs = [part for part in parts if hasattr(part, "_depth")]
    step += max((_added_by(part) for part in parts if not isinstance(part, Tensor)), default=0)
    handle._depth = step + max((part._depth for part in inputs), default=0)
    if (graph := local.graph) is not None:
        own = [getattr(x, "_depth_in_graph", 0) for x in inputs if getattr(x, "graph", None) is graph]
        handle._depth_in_graph = step + max(own, default=0)
        graph._dataset_depth = max(getattr(graph, "_dataset_depth", 0), handle._depth_in_graph)
    _check(
        handle._depth, lib.tfb_default_stack() - _CALLER_BYTES, "the runtime's threads have", "`ulimit -s`"
    )


def check_this_thread(handle: Any) -> None:
    """Refuse to go through the pipeline of a dataset or iterator on a thread with too small a stack."""
    if (depth := getattr(handle, "_depth", 0)) > _SURELY_FITS:
        _check(depth, lib.tfb_free_stack(), "this thread has", "`threading.stack_size` or `ulimit -s`")


def _check(depth: float, stack: int, whose: str, setting: str) -> None:
    most = max((stack - _OTHER_BYTES) // _STEP_BYTES, _SURELY_FITS)
    if depth > most:
        message = (
            f"The pipeline is too deep: {whose} stack for a chain of {most} steps. Join many datasets with "
            f"`flat_map` or `interleave`, or give threads more stack with {setting}."
        )
        raise errors.ResourceExhaustedError(None, None, message)
