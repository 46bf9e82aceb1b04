"""Control flow, Python callbacks and gradients, with v1's parameters."""

from __future__ import annotations

import builtins
import collections
import typing as _typing
from typing import Any

import tfbind as tf
from tfbind.autodiff._gradients import graph_gradients as gradients
from tfbind.compat._fallback import adapt, either
from tfbind.compat.v1._modes import control_flow_v2_enabled

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.flow import *  # noqa: F403

hessians = adapt(
    "hessians",
    "ys xs name='hessians' colocate_gradients_with_ops>=False gate_gradients=False aggregation_method=None",
)
py_func = adapt("numpy_function", "func inp Tout stateful=True name=None")
tuple = adapt("tuple", "tensors name=None control_inputs=None")


def _unwrapped(result: Any) -> Any:
    return result[0] if type(result) in (list, builtins.tuple) and len(result) == 1 else result


def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    """`true_fn()` if `pred`, else `false_fn()`. Old control flow unpacks a list of one, unless `strict`."""
    branches = either(true_fn=true_fn, fn1=fn1), either(false_fn=false_fn, fn2=fn2)
    if not all(map(callable, branches)):
        raise TypeError(f"`true_fn` and `false_fn` must be functions, but got {branches}.")
    if strict or (control_flow_v2_enabled() and not tf.executing_eagerly()):
        return tf.cond(pred, *branches, name=name)
    return tf.cond(pred, lambda: _unwrapped(branches[0]()), lambda: _unwrapped(branches[1]()), name=name)


def case(
    pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, strict: bool = False, name: str = "case"
) -> Any:
    """The result of the first function whose predicate holds. A dict is sorted by name."""
    pairs = pred_fn_pairs
    if isinstance(pairs, dict):
        ordered = isinstance(pairs, collections.OrderedDict)
        pairs = list(pairs.items()) if ordered else sorted(pairs.items(), key=lambda pair: pair[0].name)
    return tf.case(pairs, default, exclusive, strict, name)


def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Repeat `body` while `cond` holds. Unless `return_same_structure`, one loop variable is given bare."""
    options = (shape_invariants, parallel_iterations, back_prop, swap_memory, maximum_iterations, name)
    result = tf.while_loop(cond, body, loop_vars, *options)
    return result if return_same_structure else _unwrapped(result)


__all__ = ["case", "cond", "gradients", "hessians", "py_func", "tuple", "while_loop"]
