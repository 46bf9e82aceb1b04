"""Targets, predictions and weights as tensors that fit together, or an error that says who expected what."""

from __future__ import annotations

from typing import Any

from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.keras import _settings


def numbers(owner: str, role: str, value: Any, dtype: DType | None = None) -> Tensor:
    """`value` as a tensor of real numbers or bools, cast to `dtype` if that is given."""
    if type(value) is not EagerTensor:
        try:
            value = convert_to_tensor(value, dtype_hint=None if hasattr(value, "dtype") else dtype)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{owner} expects `{role}` to be an array of numbers. {error}") from None
    own = value.dtype
    if own is dtype:
        return value
    if not (own.is_floating or own.is_integer or own.is_bool):
        raise ValueError(f"{owner} expects `{role}` to hold real numbers, but its dtype is {own.name}.")
    return value if dtype is None else ops.Cast(value, DstT=dtype)


def floats(owner: str, role: str, value: Any) -> Tensor:
    """`value` in its own float dtype, or else in the default one."""
    value = numbers(owner, role, value)
    return value if value.dtype.is_floating else ops.Cast(value, DstT=_settings.float_dtype)


def same_rank(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Undo a difference of one last axis of size 1. A vector gains the axis; otherwise it is dropped."""
    left, right = a._dims, b._dims
    if left is None or right is None:
        return a, b
    if len(left) == len(right) + 1 and left[-1] == 1:
        return (a, ops.ExpandDims(b, -1)) if len(right) == 1 else (ops.Squeeze(a, squeeze_dims=(-1,)), b)
    if len(right) == len(left) + 1 and right[-1] == 1:
        return (ops.ExpandDims(a, -1), b) if len(left) == 1 else (a, ops.Squeeze(b, squeeze_dims=(-1,)))
    return a, b


def check_broadcast(owner: str, roles: str, a: Tensor, b: Tensor) -> None:
    """Refuse shapes that cannot broadcast, with the type of error that an op would raise."""
    sizes = zip(reversed(a._dims or ()), reversed(b._dims or ()))
    if any(left != right and left not in (None, 1) and right not in (None, 1) for left, right in sizes):
        message = f"{owner} expects {roles} to have shapes that match, but got {a.shape} and {b.shape}."
        if type(a) is type(b) is EagerTensor:
            raise errors.InvalidArgumentError(None, None, message)
        raise ValueError(message)


def pair(owner: str, y_true: Any, y_pred: Any, align: bool = True) -> tuple[Tensor, Tensor]:
    """Both as floats of one dtype whose shapes broadcast, after `same_rank` if `align`."""
    y_pred = floats(owner, "y_pred", y_pred)
    y_true = numbers(owner, "y_true", y_true, y_pred.dtype)
    if y_true._dims != y_pred._dims:
        if align:
            y_true, y_pred = same_rank(y_true, y_pred)
        check_broadcast(owner, "`y_true` and `y_pred`", y_true, y_pred)
    return y_true, y_pred


def equal_pair(owner: str, y_true: Any, y_pred: Any, hint: str = "") -> tuple[Tensor, Tensor]:
    """Both as floats of one dtype and one shape."""
    y_pred = floats(owner, "y_pred", y_pred)
    y_true = numbers(owner, "y_true", y_true, y_pred.dtype)
    if y_true._dims != y_pred._dims and not y_true.shape.is_compatible_with(y_pred.shape):
        raise ValueError(
            f"{owner} expects `y_true` to have the shape of `y_pred`, {y_pred.shape}, but it has "
            f"{y_true.shape}.{hint}"
        )
    return y_true, y_pred


def class_numbers(owner: str, y_true: Any, scores: Tensor) -> Tensor:
    """`y_true` as int32 or int64, in the shape of `scores` without its last axis."""
    labels = numbers(owner, "y_true", y_true)
    if labels.dtype is not dtypes.int32 and labels.dtype is not dtypes.int64:
        labels = ops.Cast(labels, DstT=dtypes.int64)
    dims, own = scores._dims, labels._dims
    if dims is None or own is None or (dims and own == dims[:-1]):
        return labels
    if own and len(own) == len(dims) and own[-1] in (1, None):
        labels = ops.Squeeze(labels, squeeze_dims=(-1,))
    if not dims or not labels.shape.is_compatible_with(dims[:-1]):
        raise ValueError(
            f"{owner} expects one class number in `y_true` for each row of scores in `y_pred`, which has the "
            f"shape {scores.shape}, but `y_true` has the shape {own}. One-hot labels need the variant that "
            "is not sparse."
        )
    return labels


def masked_weights(owner: str, sample_weight: Any, mask: Any, dtype: DType) -> Any:
    """The product of a sample weight and a mask, either of which may be None."""
    weights = None if sample_weight is None else numbers(owner, "sample_weight", sample_weight, dtype)
    if mask is None:
        return weights
    mask = numbers(owner, "mask", mask, dtype)
    if weights is None:
        return mask
    mask, weights = same_rank(mask, weights)
    check_broadcast(owner, "the mask and `sample_weight`", mask, weights)
    return weights * mask
