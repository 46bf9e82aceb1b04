"""Datasets whose elements come from a Python generator."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfbind._tracing.py_function import numpy_function, py_function
from tfbind._values import dtypes, literals, nest
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._values.tensor import Tensor
from tfbind.data._functions import ElementFunction


def _without_lists(spec: Any) -> Any:
    kind = nest._KINDS[type(spec)]
    if kind <= nest._COMPOSITE:
        return spec
    children = [_without_lists(child) for child in nest._children(spec, kind)]
    return tuple(children) if isinstance(spec, list) else nest._like(spec, kind, children)


def signature_of(types: Any, shapes: Any, signature: Any) -> Any:
    """The element spec, from either way of giving it."""
    if signature is not None:
        if types is not None or shapes is not None:
            raise TypeError("`output_signature` replaces `output_types` and `output_shapes`: give only it.")
        for leaf in nest.flatten(signature):
            if not isinstance(leaf, TypeSpec):
                raise TypeError(f"`output_signature` must hold specs such as TensorSpec, but has {leaf!r}.")
        return _without_lists(signature)
    if types is None:
        raise TypeError("`output_signature` is needed, to say what the generator yields.")
    nest.refuse_endless(types)
    types = _without_lists(types)
    if shapes is None:
        return nest.map_structure(lambda dtype: TensorSpec(None, dtype), types)
    return nest.map_structure_up_to(types, TensorSpec, shapes, types, check_types=False)


def _fitted(spec: Any, value: Any, casts: bool) -> Any:
    if isinstance(spec, TensorSpec):
        if casts and spec.dtype is not dtypes.string:
            value = literals.as_array(value, spec.dtype.as_numpy_dtype)
        value = convert_to_tensor(value, spec.dtype)
        if value._dims != spec.shape._dims and not spec.shape.is_compatible_with(TensorShape(value._dims)):
            raise TypeError(f"its shape is {value.shape}")
    elif value is not None:
        if spec.value_type is Tensor:  # a row of a ragged tensor
            value = convert_to_tensor(value, spec.dtype)
        if not spec.is_compatible_with(value):
            raise TypeError(f"it has {type_spec_from_value(value)}")
    return value


class _Passes:
    """The passes over a generator that are under way, by number."""

    def __init__(self, generator: Callable[..., Any], spec: Any, casts: bool) -> None:
        self._generator, self._spec, self._casts = generator, spec, casts
        self._leaves = nest.flatten(spec)
        self._numbers = itertools.count()
        self._open: dict[int, Iterator[Any]] = {}

    def start(self, *args: Any) -> Any:
        number = next(self._numbers)
        self._open[number] = iter(self._generator(*args))
        return np.int64(number)

    def advance(self, number: Tensor) -> list[Any]:
        element = next(self._open[int(number)])  # type: ignore[call-overload]
        try:
            values = nest.flatten_up_to(self._spec, element, check_types=False)
            return [_fitted(spec, value, self._casts) for spec, value in zip(self._leaves, values)]
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"The generator yielded {nest.shown(element)}, which does not fit {self._spec}: {error}"
            ) from None

    def finish(self, number: Any) -> Any:
        self._open.pop(int(number), None)
        return number


def from_generator(cls: Any, generator: Any, spec: Any, casts: bool, args: Any, name: str | None) -> Any:
    """See Dataset.from_generator. With `casts`, values become their dtypes as NumPy would make them."""
    if not callable(generator):
        raise TypeError(f"`generator` must be a callable that returns an iterable, but got {generator!r}.")
    passes = _Passes(generator, spec, casts)
    args = [] if args is None else [convert_to_tensor(arg) for arg in args]
    number = (TensorSpec((), dtypes.int64),)

    def advance(at: Tensor) -> Any:
        specs = nest.flatten(spec)
        values = py_function(passes.advance, [at], specs)
        return tuple(tensor for leaf, value in zip(specs, values) for tensor in leaf._to_tensor_list(value))

    def generated(_: Tensor) -> Any:
        start = ElementFunction(lambda: numpy_function(passes.start, args, dtypes.int64), (), "generator")
        step = ElementFunction(advance, number, "generator")
        finish = ElementFunction(
            lambda at: numpy_function(passes.finish, [at], dtypes.int64), number, "generator"
        )
        functions = {"init_func": start, "next_func": step, "finalize_func": finish}
        return cls._make("GeneratorDataset", list(functions.values()), spec, **functions)

    # The runtime's rewrites serialize a pipeline. They cannot do that to a GeneratorDataset, but can to a
    # function that makes one.
    return cls.from_tensors(0).flat_map(generated, name)
