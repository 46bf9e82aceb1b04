"""Checking the result of every op for NaNs and infinities."""

from __future__ import annotations

import os
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfbind._runtime.state import local, record_to, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_CHECKED = (dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64)
# These only pass values on, and an infinity that is written down or masked out is no fault.
_PASSING = frozenset(
    "CheckNumerics CheckNumericsV2 ConcatV2 Const Enter Exit ExpandDims Identity Merge NextIteration Pack "
    "Placeholder Reshape Slice Squeeze StridedSlice Switch Transpose Unpack".split()
)


class _Checker:
    """A recorder that follows each op with a check of its float outputs."""

    _enters_functions = True  # unlike a tape, it stays active while a function is traced

    def __init__(self, frames: int, path_length: int) -> None:
        self._frames, self._path_length = frames, path_length

    def _origin(self) -> str:
        frames = [frame for frame in traceback.extract_stack() if not frame.filename.startswith(_PACKAGE)]
        shown = frames[max(len(frames) - self._frames, 0) :]
        return "".join(f"\n  {f.filename[-self._path_length :]}:{f.lineno} in {f.name}" for f in shown)

    def _record(
        self, plan: Any, inputs: Sequence[Tensor], outputs: Sequence[Tensor], rule: Any = None
    ) -> None:
        # The later outputs of batch normalization are scratch memory.
        results = outputs[:1] if plan.type.startswith("FusedBatchNorm") else outputs
        if rule is not None or plan.type in _PASSING:
            return
        with recording_to():
            for at, result in enumerate(results):
                if result.dtype in _CHECKED and not _known_finite(result):
                    given = ", ".join(f"{tensor.dtype.name}{tensor.shape}" for tensor in inputs)
                    ops.CheckNumericsV2(
                        result, message=f"Output {at} of {plan.type}({given}), called at{self._origin()}\n"
                    )

    def _variable_read(self, variable: Any) -> None:
        """Variables are checked when the op that reads them is."""

    def _watches(self, tensor: Tensor) -> bool:  # noqa: ARG002
        return False


def _known_finite(tensor: Tensor) -> bool:
    value = static_value(tensor)
    return value is not None and bool(np.isfinite(value).all())


def enable_check_numerics(stack_height_limit: int = 30, path_length_limit: int = 50) -> None:
    """Make each op of this thread raise InvalidArgumentError if it computes a NaN or an infinity.

    The message shows the last `stack_height_limit` calls, with paths cut to `path_length_limit`.
    """
    disable_check_numerics()
    record_to((_Checker(stack_height_limit, path_length_limit), *local.recorders))


def disable_check_numerics() -> None:
    """Undo `enable_check_numerics`."""
    record_to(tuple(recorder for recorder in local.recorders if not isinstance(recorder, _Checker)))
