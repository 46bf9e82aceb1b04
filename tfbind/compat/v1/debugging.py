"""`debugging`, with v1's parameters: a failed check may show `data` instead of its operands."""

from __future__ import annotations

import typing as _typing
from collections.abc import Callable
from typing import Any

import tfbind as tf
from tfbind import debugging as v2_debugging
from tfbind._values import ops
from tfbind._values.convert import convert_pair
from tfbind._values.tensor import Tensor
from tfbind.compat._fallback import adapt, fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.debugging import *  # noqa: F403


def _check(function: str, relation: str, operands: Any, data: Any, **options: Any) -> Any:
    if data is None:
        return getattr(v2_debugging, function)(*operands, **options)
    x, y = convert_pair(*(*operands, 0)[:2])
    shown = [*([] if options["message"] is None else [options["message"]]), *data]
    return v2_debugging.Assert(getattr(ops, relation)(x, y), shown, options["summarize"], options["name"])


def _binary(function: str, relation: str) -> Callable[..., Any]:
    def check(
        x: Any, y: Any, data: Any = None, summarize: Any = None, message: Any = None, name: str | None = None
    ) -> Any:
        return _check(function, relation, (x, y), data, summarize=summarize, message=message, name=name)

    check.__doc__ = f"`debugging.{function}`, which shows `data` if it fails."
    return check


def _unary(function: str, relation: str) -> Callable[..., Any]:
    def check(
        x: Any, data: Any = None, summarize: Any = None, message: Any = None, name: str | None = None
    ) -> Any:
        return _check(function, relation, (x,), data, summarize=summarize, message=message, name=name)

    check.__doc__ = f"`debugging.{function}`, which shows `data` if it fails."
    return check


assert_equal = _binary("assert_equal", "Equal")
assert_none_equal = _binary("assert_none_equal", "NotEqual")
assert_greater = _binary("assert_greater", "Greater")
assert_greater_equal = _binary("assert_greater_equal", "GreaterEqual")
assert_less = _binary("assert_less", "Less")
assert_less_equal = _binary("assert_less_equal", "LessEqual")
assert_negative = _unary("assert_negative", "Less")
assert_non_negative = _unary("assert_non_negative", "GreaterEqual")
assert_non_positive = _unary("assert_non_positive", "LessEqual")
assert_positive = _unary("assert_positive", "Greater")

_REST = "data>!=None summarize>!=None message=None name=None"
assert_rank = adapt("debugging.assert_rank", f"x rank {_REST}")
assert_rank_at_least = adapt("debugging.assert_rank_at_least", f"x rank {_REST}")
assert_rank_in = adapt("debugging.assert_rank_in", f"x ranks {_REST}")
assert_near = adapt(
    "debugging.assert_near", "x y rtol=None atol=None data>!=None summarize=None message=None name=None"
)
assert_all_finite = adapt(
    "debugging.assert_all_finite", "t>x=None msg>message=None name=None x=None message=None"
)


def assert_scalar(tensor: Any, name: str | None = None, message: Any = None) -> Tensor:
    """`tensor`, checked to have a static rank of 0."""
    tensor = tf.convert_to_tensor(tensor)
    v2_debugging.assert_scalar(tensor, message, name)
    return tensor


_FROM_MATH = ("is_finite", "is_inf", "is_nan", "is_non_decreasing", "is_strictly_increasing")
fall_back(__name__, "tfbind.debugging", {name: f"math.{name}" for name in _FROM_MATH})
