"""Layers that make one tensor of a list, and functions that apply them."""

from __future__ import annotations

import functools
import numbers
import string
from typing import Any

from tfbind._array import cast
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.keras.layers._builtin import BuiltIn, as_mask, rank
from tfbind.keras.layers._normalization import to_unit_length


class _Merge(BuiltIn):
    _passes_masks = True
    _count: int | None = None

    def _operands(self, inputs: Any) -> list[Tensor]:
        """The inputs in one dtype."""
        if not isinstance(inputs, (list, tuple)) or not inputs or self._count not in (None, len(inputs)):
            raise ValueError(f"Expected a list of {self._count or 'one or more'} tensors.")
        tensors = [convert_to_tensor(x) for x in inputs]
        if any(x.dtype is not tensors[0].dtype for x in tensors):
            widest = max((x.dtype for x in tensors), key=lambda dtype: (dtype.is_floating, dtype.size))
            tensors = [cast(x, widest) for x in tensors]
        return tensors


class _Elementwise(_Merge):
    """An input with fewer axes gets new ones after its batch axis."""

    def __init__(self, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any) -> Any:
        """The merged inputs."""
        tensors = self._operands(inputs)
        if any(x._dims != tensors[0]._dims for x in tensors) and all(x._dims is not None for x in tensors):
            tensors = self._aligned(tensors)
        return self._merge(tensors, [getattr(x, "_keras_mask", None) for x in inputs])

    def _aligned(self, tensors: list[Any]) -> list[Tensor]:
        ndim = max(map(rank, tensors))
        for at, x in enumerate(tensors):
            while 0 < rank(x) < ndim:
                x = tensors[at] = ops.ExpandDims(x, 1)
        if any(len(set(sizes) - {1, None}) > 1 for sizes in zip(*(x._dims for x in tensors if x._dims))):
            raise ValueError("Expected inputs whose sizes are equal or 1 along each axis.")
        return tensors

    def _merge(self, tensors: list[Tensor], masks: list[Any]) -> Any:
        raise NotImplementedError

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:  # noqa: ARG002
        """Where any input is valid."""
        if mask is None or any(each is None for each in mask):
            return None
        return functools.reduce(ops.LogicalOr, map(as_mask, mask))


class Add(_Elementwise):
    """The sum of a list of tensors."""

    def _merge(self, tensors: list[Tensor], masks: list[Any]) -> Any:  # noqa: ARG002
        return functools.reduce(ops.AddV2, tensors)


class Subtract(_Elementwise):
    """The first of two tensors minus the second."""

    _count = 2

    def _merge(self, tensors: list[Tensor], masks: list[Any]) -> Any:  # noqa: ARG002
        return ops.Sub(*tensors)


class Average(_Elementwise):
    """The mean of a list of tensors."""

    def _merge(self, tensors: list[Tensor], masks: list[Any]) -> Any:  # noqa: ARG002
        return self._floats(functools.reduce(ops.AddV2, tensors)) / len(tensors)


class Multiply(_Elementwise):
    """The product of a list of tensors. Masked values are left out, and where all are, it is 0."""

    def _merge(self, tensors: list[Tensor], masks: list[Any]) -> Any:
        factors = [
            x if mask is None else ops.SelectV2(as_mask(mask, rank(x)), x, 1)
            for x, mask in zip(tensors, masks)
        ]
        product, valid = functools.reduce(ops.Mul, factors), self.compute_mask(tensors, masks)
        return product if valid is None else ops.SelectV2(as_mask(valid, rank(product)), product, 0)


class _Extreme(_Elementwise):
    _op: str

    def _merge(self, tensors: list[Tensor], masks: list[Any]) -> Any:
        best, valid = tensors[0], masks[0]
        for x, mask in zip(tensors[1:], masks[1:]):
            if mask is not None:
                x = ops.SelectV2(as_mask(mask, rank(x)), x, best)
            if valid is not None:
                best = ops.SelectV2(as_mask(valid, rank(best)), best, x)
            best, valid = getattr(ops, self._op)(best, x), self.compute_mask(None, [valid, mask])
        return best


class Maximum(_Extreme):
    """The elementwise maximum of a list of tensors. Masked values are left out."""

    _op = "Maximum"


class Minimum(_Extreme):
    """The elementwise minimum of a list of tensors. Masked values are left out."""

    _op = "Minimum"


class Concatenate(_Merge):
    """Joins a list of tensors along `axis`."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any) -> Any:
        """The joined inputs."""
        tensors = self._operands(inputs)
        shapes = [x._dims for x in tensors if x._dims is not None]
        if len(set(shapes)) > 1:
            (axis,) = self._axes(self.axis, shapes[0])
            others = [set(sizes) - {None} for at, sizes in enumerate(zip(*shapes)) if at != axis]
            if len(set(map(len, shapes))) > 1 or any(len(sizes) > 1 for sizes in others):
                raise ValueError(f"Expected inputs whose shapes differ only along axis {self.axis}.")
        return ops.ConcatV2(tensors, self.axis) if len(tensors) > 1 else tensors[0]

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """The masks, joined like the inputs. A position is valid where any of its features is."""
        if mask is None or all(each is None for each in mask):
            return None
        full = [
            ops.BroadcastTo(True if m is None else as_mask(m, rank(x)), shape_of(x))
            for x, m in zip(inputs, mask)
        ]
        return ops.Any(ops.ConcatV2(full, self.axis) if len(full) > 1 else full[0], -1)


class Dot(_Merge):
    """For each sample, the dot product of two tensors along `axes`: one axis for both, or one for each.

    With `normalize`, it is the cosine of their angle.
    """

    _count = 2

    def __init__(self, axes: Any, normalize: bool = False, **kwargs: Any) -> None:
        self._init(locals())
        self._pair = tuple(axes) if isinstance(axes, (list, tuple)) else (axes, axes)
        if len(self._pair) != 2 or not all(isinstance(axis, numbers.Integral) for axis in self._pair):
            raise self._refuse("axes", "an integer or two", axes)

    def call(self, inputs: Any) -> Any:
        """The products, with the other axes of the first input and then those of the second."""
        tensors = self._operands(inputs)
        axes = [self._axes(axis, [None] * rank(x))[0] for axis, x in zip(self._pair, tensors)]
        if 0 in axes or len({x.shape[axis] for x, axis in zip(tensors, axes)} - {None}) > 1:
            raise ValueError(
                f"Expected equal sizes along the axes {self._pair}, neither of which is the batch."
            )
        if self.normalize:
            tensors = [to_unit_length(self._floats(x), axis) for x, axis in zip(tensors, axes)]
        first, second = (
            "a" + letters[1:axis] + "z" + letters[axis + 1 : rank(x)]
            for letters, axis, x in zip((string.ascii_lowercase, string.ascii_uppercase), axes, tensors)
        )
        kept = (first + second[1:]).replace("z", "")
        result = ops.Einsum(tensors, equation=f"{first},{second}->{kept}")
        return ops.ExpandDims(result, 1) if kept == "a" else result

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:  # noqa: ARG002
        """None: the steps are mixed."""
        return None


def add(inputs: Any, **kwargs: Any) -> Any:
    """A new Add layer, applied to `inputs`."""
    return Add(**kwargs)(inputs)


def subtract(inputs: Any, **kwargs: Any) -> Any:
    """A new Subtract layer, applied to `inputs`."""
    return Subtract(**kwargs)(inputs)


def multiply(inputs: Any, **kwargs: Any) -> Any:
    """A new Multiply layer, applied to `inputs`."""
    return Multiply(**kwargs)(inputs)


def average(inputs: Any, **kwargs: Any) -> Any:
    """A new Average layer, applied to `inputs`."""
    return Average(**kwargs)(inputs)


def maximum(inputs: Any, **kwargs: Any) -> Any:
    """A new Maximum layer, applied to `inputs`."""
    return Maximum(**kwargs)(inputs)


def minimum(inputs: Any, **kwargs: Any) -> Any:
    """A new Minimum layer, applied to `inputs`."""
    return Minimum(**kwargs)(inputs)


def concatenate(inputs: Any, axis: int = -1, **kwargs: Any) -> Any:
    """A new Concatenate layer, applied to `inputs`."""
    return Concatenate(axis, **kwargs)(inputs)


def dot(inputs: Any, axes: Any = -1, **kwargs: Any) -> Any:
    """A new Dot layer, applied to `inputs`."""
    return Dot(axes, **kwargs)(inputs)
