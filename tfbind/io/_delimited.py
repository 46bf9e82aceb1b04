"""What the readers of CSV and vocabulary files share: patterns for their text, and checks in ops."""

from __future__ import annotations

from typing import Any

from tfbind._graph.scopes import control_dependencies
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor

BYTE_ORDER_MARK = r"^\x{FEFF}"
QUOTED = '"(?:[^"]|"")*"'
# No pattern matches bytes that are not UTF-8. UTF-16 of ASCII is UTF-8, in which each other byte is zero.
TEXT = r"(?:[^\x00]*\x00+)?(?:[^\x00]{2,}\x00+)*[^\x00]*"
NOT_UTF_8 = "is not UTF-8 text. Save the file in that encoding."


def matches(texts: Any, pattern: str) -> Tensor:
    """Which texts match as a whole. A dot matches a line feed too."""
    return ops.StaticRegexFullMatch(texts, pattern=f"(?s){pattern}")


def number_pattern(dtype: dtypes.DType) -> str:
    """What the kernels may be able to read as a number of this dtype."""
    real = r"(?i:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity|nan\S*|0x\S+)"
    return r"\s*[-+]?" + (r"\d+" if dtype.is_integer else real) + r"\s*"


def after(check: Any, value: Tensor) -> Tensor:
    """`value`, once an assertion has passed."""
    with control_dependencies([] if check is None else [check]):
        return ops.Identity(value)
