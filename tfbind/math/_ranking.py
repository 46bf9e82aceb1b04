"""Where the largest and smallest elements are."""

from typing import Any, NamedTuple

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor


def _axis(axis: Any) -> Any:
    if axis is None or type(axis) is int:
        return axis or 0
    if isinstance(axis, (list, tuple)) or not (axis := convert_to_tensor(axis)).dtype.is_integer:
        raise TypeError(f"`axis` must be one integer, but got {axis!r}.")
    # The kernels read at least 32 bits, whatever the dtype.
    return ops.Cast(axis, DstT=dtypes.int32) if axis.dtype.size < 4 else axis


def argmax(input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    """The index of the first largest value along `axis`, which is 0 if None.

    Args:
        input: Real numbers.
        axis: An axis, counted from the end if it is negative.
        output_type: The integer dtype of the result.
        name: A name for the op in a graph.

    Example:
        >>> tf.argmax([[1, 9, 9], [5, 2, 3]], axis=1).numpy().tolist()
        [1, 0]
    """
    if output_type is dtypes.int64:
        return ops.ArgMax(input, _axis(axis), name=name)
    return ops.ArgMax(input, _axis(axis), output_type=output_type, name=name)


def argmin(input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    """The index of the first smallest value along `axis`, which is 0 if None."""
    if output_type is dtypes.int64:
        return ops.ArgMin(input, _axis(axis), name=name)
    return ops.ArgMin(input, _axis(axis), output_type=output_type, name=name)


class _Ranked(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(
    input: Any, k: Any = 1, sorted: bool = True, index_type: Any = dtypes.int32, name: str | None = None
) -> _Ranked:
    """(values, indices) of the `k` largest along the last axis."""
    return ops.TopKV2(input, k, sorted=sorted, index_type=index_type, name=name)


def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row of `predictions`, whether the class in `targets` is among its `k` largest."""
    return ops.InTopKV2(convert_to_tensor(predictions, dtypes.float32), targets, k, name=name)


def invert_permutation(x: Any, name: str | None = None) -> Tensor:
    """The vector y with y[x[i]] = i."""
    return ops.InvertPermutation(x, name=name)


def approx_top_k(
    input: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    is_max_k: bool = True,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> _Ranked:
    """(values, indices) of about the `k` largest, or smallest, along an axis."""
    return ops.ApproxTopK(
        input,
        k=k,
        reduction_dimension=reduction_dimension,
        recall_target=recall_target,
        is_max_k=is_max_k,
        reduction_input_size_override=reduction_input_size_override,
        aggregate_to_topk=aggregate_to_topk,
        name=name,
    )


def approx_max_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> _Ranked:
    """`approx_top_k` for the largest values."""
    return approx_top_k(
        operand,
        k,
        reduction_dimension,
        recall_target,
        True,
        reduction_input_size_override,
        aggregate_to_topk,
        name,
    )


def approx_min_k(
    operand: Any,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> _Ranked:
    """`approx_max_k` for the smallest values of a float tensor."""
    # Outside XLA there is a kernel for the largest only.
    found = approx_max_k(
        ops.Neg(operand),
        k,
        reduction_dimension,
        recall_target,
        reduction_input_size_override,
        aggregate_to_topk,
        name,
    )
    return found._replace(values=ops.Neg(found.values))
