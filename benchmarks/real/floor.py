"""The least time of a step: its multiplications at the best rate of a large matmul."""

import functools
import math
import timeit
from typing import Any

from benchmarks.real.libraries import TensorFlow


def _multiplications(op: Any) -> int:
    """In a product or a convolution, or in one of their gradients."""
    shapes = [tensor.shape for tensor in (*op.inputs, *op.outputs)]
    if "MatMul" in op.type:
        is_flipped = op.get_attr("transpose_a" if op.type == "MatMul" else "adj_x")
        return math.prod(shapes[2]) * shapes[0][-2 if is_flipped else -1]
    if "Conv2" in op.type:
        kernel = shapes[3 if op.type.endswith("Filter") else 1]
        return math.prod(shapes[2][:3]) * math.prod(kernel)
    return 0


@functools.cache
def _best_rate(tf: Any) -> float:
    a = tf.random.normal([2048, 2048])
    return 2048**3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=10))


def floor(name: str, training: bool) -> float:
    """In seconds."""
    import tfbind as tf

    step = tf.function(TensorFlow(tf, name, training).step("eager"), autograph=False)
    return sum(map(_multiplications, step.get_concrete_function().graph.get_operations())) / _best_rate(tf)
