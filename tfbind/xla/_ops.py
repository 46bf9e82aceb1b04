"""XLA's own ops, which have no public name."""

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind._runtime.state import local
from tfbind._values import ops


def dynamic_update_slice(input: Any, update: Any, indices: Any) -> tf.Tensor:
    """`input` with `update` in it from `indices` on, which are moved so that it fits."""
    input = tf.convert_to_tensor(input)
    update = tf.convert_to_tensor(update, input.dtype)
    if getattr(local.graph, "compiled", False):
        return ops.XlaDynamicUpdateSlice(input, update, indices)
    sizes = tf.shape(update)
    begin = tf.clip_by_value(tf.cast(indices, tf.int32), 0, tf.shape(input) - sizes)
    return ops.TensorStridedSliceUpdate(input, begin, begin + sizes, tf.ones_like(sizes), update)


def variadic_reduce(operands: Any, init_values: Any, dimensions_to_reduce: Any, reducer: Any) -> Any:
    """XLA's reduction of several tensors at once by a function of scalars."""
    return tf.raw_ops.XlaVariadicReduceV2(
        inputs=operands, init_values=init_values, dimensions_to_reduce=dimensions_to_reduce, reducer=reducer
    )
