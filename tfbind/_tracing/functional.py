"""Loops over the first axis of tensors: `map_fn`, `scan` and the folds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._runtime.state import local
from tfbind._tensor_array import TensorArray
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._tracing.loops import while_loop, without_gradient
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec, from_tensor_list, type_spec_from_value
from tfbind._values.tensor import Tensor


class _Rows:
    """A nest of tensors of one length, to be read row by row."""

    def __init__(self, elems: Any) -> None:
        self._structure = elems
        leaves = [
            x if isinstance(x, nest.CompositeTensor) else convert_to_tensor(x) for x in nest.flatten(elems)
        ]
        if any(isinstance(x, Tensor) and x._dims == () for x in leaves) or not leaves:
            raise ValueError(f"`elems` must hold tensors of at least one axis, but got {elems!r}.")
        self.specs = [type_spec_from_value(leaf) for leaf in leaves]
        self._row_specs = [spec._unbatch() for spec in self.specs]
        self.tensors = tensors = [
            x for spec, leaf in zip(self.specs, leaves) for x in spec._to_batched_tensor_list(leaf)
        ]
        lengths = {tensor._dims[0] for tensor in tensors if tensor._dims} - {None}
        if len(lengths) > 1:
            raise ValueError(f"The tensors of `elems` must be equally long, but have the lengths {lengths}.")
        self.known = lengths.pop() if lengths else None
        self.count = ops.Shape(tensors[0])[0] if self.known is None else self.known
        self._arrays = [
            TensorArray(x.dtype, self.count, element_shape=x.shape[1:]).unstack(x) for x in tensors
        ]

    def __getitem__(self, index: Any) -> Any:
        row = from_tensor_list(self._row_specs, [array.read(index) for array in self._arrays])
        return nest.pack_sequence_as(self._structure, row)

    def arrays(self, specs: Any, infer_shape: bool) -> list[TensorArray]:
        """An empty array of this length for each spec."""
        return [
            TensorArray(x.dtype, self.count, element_shape=x.shape, infer_shape=infer_shape) for x in specs
        ]

    def loop(self, first: int, step: Callable[[Any, Any], Any], state: Any, parallel: int | None) -> Any:
        """`state = step(index, state)` for each index from `first` on."""
        if local.graph is None:
            for index in range(first, self.count):
                state = step(index, state)
            return state
        return while_loop(
            lambda index, _: index < self.count,
            lambda index, state: (index + 1, step(index, state)),
            (first, state),
            parallel_iterations=parallel or 10,
            maximum_iterations=self.count if getattr(local.graph, "compiled", False) else None,
        )[1]

    def stacked(self, structure: Any, arrays: list[TensorArray]) -> Any:
        """The filled arrays as tensors, nested like `structure`."""
        results = [array.stack() for array in arrays]
        for tensor in results:
            tensor.set_shape(TensorShape([self.known]).concatenate(tensor.shape[1:]))
        return nest.pack_sequence_as(structure, results)


def _checked(fn: Any) -> Callable[..., Any]:
    if not callable(fn):
        raise TypeError(f"`fn` must be callable, but got {fn!r}.")
    return converted_in_trace(fn)


def _written(arrays: list[TensorArray], index: Any, structure: Any, result: Any) -> list[TensorArray]:
    nest.assert_same_structure(structure, result, check_types=False)
    return [array.write(index, value) for array, value in zip(arrays, nest.flatten(result))]


def _as_spec(item: Any) -> TypeSpec:
    return item if isinstance(item, TypeSpec) else TensorSpec(None, dtypes.as_dtype(item))


def _encoded(spec: TypeSpec, value: Any) -> list[Any]:
    if isinstance(spec, TensorSpec):
        return [value]
    if not spec.is_compatible_with(value):
        raise ValueError(
            f"`fn` must return {spec}, but gave {type_spec_from_value(value)}. Set `fn_output_signature`."
        )
    return spec._to_tensor_list(value)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,  # noqa: ARG001
    infer_shape: bool = True,
    name: str | None = None,  # noqa: ARG001
    fn_output_signature: Any = None,
) -> Any:
    """`fn` of each row of `elems`, stacked. `fn_output_signature` gives its dtypes if they differ.

    `swap_memory` is an ignored hint.
    """
    fn, rows = _checked(fn), _Rows(elems)
    signature = dtype if fn_output_signature is None else fn_output_signature
    if signature is None:
        kinds = [spec.dtype if isinstance(spec, TensorSpec) else spec._unbatch() for spec in rows.specs]
        signature = nest.pack_sequence_as(elems, kinds)
    specs = [*map(_as_spec, nest.flatten(signature))]

    def step(at: Any, arrays: list[TensorArray]) -> list[TensorArray]:
        result = fn(rows[at])
        nest.assert_same_structure(signature, result, check_types=False)
        flat = [part for pair in zip(specs, nest.flatten(result)) for part in _encoded(*pair)]
        return [array.write(at, part) for array, part in zip(arrays, flat)]

    arrays = rows.arrays([part for spec in specs for part in spec._flat_tensor_specs], infer_shape)
    stacked = rows.stacked([None] * len(arrays), rows.loop(0, step, arrays, parallel_iterations))
    batched = [spec._batch(rows.known) for spec in specs]
    result = nest.pack_sequence_as(signature, from_tensor_list(batched, stacked))
    return result if back_prop else without_gradient(result)


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,  # noqa: ARG001
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,  # noqa: ARG001
) -> Any:
    """Each value that `total = fn(total, row)` takes, stacked. By default the first row starts it.

    `swap_memory` is an ignored hint.
    """
    fn, rows = _checked(fn), _Rows(elems)

    def position(at: Any) -> Any:
        return rows.count - 1 - at if reverse else at

    def step(at: Any, state: Any) -> Any:
        total = fn(state[0], rows[position(at)])
        arrays = _written(state[1], position(at), start, total)
        return nest.pack_sequence_as(start, nest.flatten(total)), arrays

    start = rows[position(0)] if initializer is None else nest.map_structure(convert_to_tensor, initializer)
    specs = [TensorSpec(x.shape if infer_shape else None, x.dtype) for x in nest.flatten(start)]
    arrays = rows.arrays(specs, infer_shape)
    if initializer is None:
        arrays = _written(arrays, position(0), start, start)
    result = rows.stacked(
        start, rows.loop(int(initializer is None), step, (start, arrays), parallel_iterations)[1]
    )
    return result if back_prop else without_gradient(result)


def _fold(fn: Any, elems: Any, initializer: Any, parallel: int, back_prop: bool, reverse: bool) -> Any:
    fn, rows = _checked(fn), _Rows(elems)

    def row(at: Any) -> Any:
        return rows[rows.count - 1 - at if reverse else at]

    start = row(0) if initializer is None else nest.map_structure(convert_to_tensor, initializer)
    result = rows.loop(int(initializer is None), lambda at, total: fn(total, row(at)), start, parallel)
    return result if back_prop else without_gradient(result)


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,  # noqa: ARG001
    name: str | None = None,  # noqa: ARG001
) -> Any:
    """The last value of `total = fn(total, row)`, over the rows from first to last.

    `swap_memory` is an ignored hint.
    """
    return _fold(fn, elems, initializer, parallel_iterations, back_prop, reverse=False)


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,  # noqa: ARG001
    name: str | None = None,  # noqa: ARG001
) -> Any:
    """The last value of `total = fn(total, row)`, over the rows from last to first.

    `swap_memory` is an ignored hint.
    """
    return _fold(fn, elems, initializer, parallel_iterations, back_prop, reverse=True)
