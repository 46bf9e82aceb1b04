"""Running a function over the steps of sequences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras.layers._builtin import rank


def swap_batch_and_time(x: Tensor) -> Tensor:
    """`x` with its first two axes swapped."""
    return ops.Transpose(x, (1, 0, *range(2, rank(x))))


def run_steps(
    step: Callable[[Any, Any], Any], sequences: list[Tensor], states: Any, keep_all: bool, unroll: bool
) -> tuple[Tensor, Any]:
    """Apply `output, states = step(rows, states)` along the first axis of the sequences.

    The result is the last output, or all of them stacked, and the last states.
    """
    count = dims_of(sequences[0])[0]
    if local.graph is not None and not (unroll and type(count) is int):
        return _in_a_loop(step, sequences, states, keep_all, count)
    outputs = []
    for rows in zip(*(ops.Unpack(sequence, num=count) for sequence in sequences)):
        output, states = step(rows, states)
        outputs.append(output)
    return ops.Pack(outputs) if keep_all else outputs[-1], states


def _in_a_loop(step: Any, sequences: list[Tensor], states: Any, keep_all: bool, count: Any) -> Any:
    from tfbind._tensor_array import TensorArray
    from tfbind._tracing.loops import while_loop
    from tfbind.keras.layers._symbolic import KerasTensor, infer

    def stand_in(tensor: Tensor, skip: int = 0) -> KerasTensor:
        return KerasTensor(tensor.shape[skip:], tensor.dtype)

    # The list of outputs needs their dtype before the loop, and the step may have weights to make.
    sample, after = infer(
        step, ([stand_in(x, 1) for x in sequences], nest.map_structure(stand_in, states)), {}
    )
    for state, result in zip(nest.flatten(states), nest.flatten(after)):
        if state.shape.is_compatible_with(result.shape):
            state.set_shape(result.shape)
    arrays = [TensorArray(x.dtype, count, element_shape=x.shape[1:]).unstack(x) for x in sequences]
    outputs = TensorArray(sample.dtype, count if keep_all else 1, element_shape=sample.shape)

    def body(at: Tensor, outputs: Any, states: Any) -> Any:
        output, new = step([array.read(at) for array in arrays], states)
        for state, result in zip(nest.flatten(states), nest.flatten(new)):
            result.set_shape(state.shape)
        return at + 1, outputs.write(at if keep_all else 0, output), new

    _, outputs, states = while_loop(lambda at, *_: at < count, body, (0, outputs, states))
    result = outputs.stack() if keep_all else outputs.read(0)
    if keep_all:
        result.set_shape([sequences[0].shape[0], *result.shape[1:]])
    return result, states
