"""`cond` and `case` that leave out the branches which are known not to run."""

from __future__ import annotations

from typing import Any

import tfbind as tf


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """`cond`, which calls only one function if the predicate is known."""
    if not (callable(true_fn) and callable(false_fn)):
        raise TypeError(f"`true_fn` and `false_fn` must be callable, but are {true_fn!r} and {false_fn!r}.")
    if not tf.is_tensor(pred) and pred not in (0, 1):
        raise TypeError(f"`pred` must be a tensor, a bool, 0 or 1, but is {pred!r}.")
    if (known := tf.get_static_value(pred)) is None:
        return tf.cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def _case_helper(cond_fn: Any, pred_fn_pairs: Any, default: Any, exclusive: bool, name: str, **_: Any) -> Any:  # noqa: ARG001
    """`case`, which leaves out the branches that are known not to run."""
    pairs = [(pred, fn) for pred, fn in pred_fn_pairs if tf.get_static_value(pred) in (None, True)]
    if pairs and tf.get_static_value(pairs[0][0]) and not (exclusive and pairs[1:]):
        return pairs[0][1]()
    if default and not pairs:
        return default()
    return tf.case(pairs or list(pred_fn_pairs), default, exclusive, True, name)
