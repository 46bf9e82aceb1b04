"""KerasTensor, the record of a call on such tensors, and how its outputs are inferred."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tfbind import _configs
from tfbind._values import dtypes, nest
from tfbind._values.shape import TensorShape
from tfbind.keras.layers._input_spec import dims_of


class History(NamedTuple):
    """Which output of which call of which layer a KerasTensor is."""

    operation: Any
    node_index: int
    tensor_index: int


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        from tfbind.keras.layers._operators import OPERATORS

        return OPERATORS[name]()(*(operands[::-1] if reflected else operands))

    return method


class KerasTensor:
    """A shape and a dtype that stand for a tensor while a model is put together."""

    __array_priority__ = 101
    __array_ufunc__ = None
    _keras_history: Any = None
    _keras_mask: Any = None

    def __init__(
        self, shape: Any, dtype: Any = "float32", sparse: bool = False, name: str | None = None
    ) -> None:
        self.shape: Any = None if shape is None else tuple(shape)
        self.dtype = dtypes.as_dtype(dtype).name
        self.sparse = bool(sparse)
        self.name = name or _configs.auto_name("KerasTensor")

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> Any:
        raise ValueError(
            f"{self!r} has no value, so only layers, keras.ops and Python's operators take it. To apply "
            "another function, call that in a layer, such as layers.Lambda(function)."
        )

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__tf_tensor__()

    def __bool__(self) -> bool:
        raise TypeError("A KerasTensor has no value, so it is neither true nor false.")

    def __iter__(self) -> Any:
        raise NotImplementedError("A KerasTensor cannot be iterated over.")

    def __repr__(self) -> str:
        return f"<KerasTensor shape={self.shape}, dtype={self.dtype}, name={self.name}>"

    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Subtract"), _operator("Subtract", True)
    __mul__, __rmul__ = _operator("Multiply"), _operator("Multiply", True)
    __truediv__, __rtruediv__ = _operator("TrueDivide"), _operator("TrueDivide", True)
    __floordiv__, __rfloordiv__ = _operator("FloorDivide"), _operator("FloorDivide", True)
    __mod__, __rmod__ = _operator("Mod"), _operator("Mod", True)
    __pow__, __rpow__ = _operator("Power"), _operator("Power", True)
    __matmul__, __rmatmul__ = _operator("Matmul"), _operator("Matmul", True)
    __and__, __rand__ = _operator("LogicalAnd"), _operator("LogicalAnd", True)
    __or__, __ror__ = _operator("LogicalOr"), _operator("LogicalOr", True)
    __lt__, __le__ = _operator("Less"), _operator("LessEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterEqual")
    __neg__, __abs__, __invert__ = _operator("Negative"), _operator("Absolute"), _operator("LogicalNot")

    def __getitem__(self, key: Any) -> Any:
        from tfbind.keras.layers._operators import OPERATORS

        return OPERATORS["GetItem"]()(self, key=key)


class Node:
    """One call of a layer on KerasTensors."""

    def __init__(self, operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any], outputs: Any) -> None:
        self.operation, self.outputs = operation, outputs
        self.args, self.kwargs = nest.map_structure(
            lambda leaf: leaf, (args, kwargs)
        )  # the caller's may change
        self.input_tensors = [leaf for leaf in nest.flatten((args, kwargs)) if type(leaf) is KerasTensor]
        self.output_tensors = nest.flatten(outputs)
        for at, tensor in enumerate(self.output_tensors):
            if type(tensor) is KerasTensor:
                tensor._keras_history = History(operation, len(operation._inbound_nodes), at)
        operation._inbound_nodes.append(self)


def is_shape(value: Any) -> bool:
    """Whether `value` is one shape, as opposed to a nest of shapes."""
    return isinstance(value, TensorShape) or (
        isinstance(value, (list, tuple)) and all(size is None or hasattr(size, "__index__") for size in value)
    )


def map_shapes(fn: Callable[[tuple[Any, ...]], Any], shapes: Any) -> Any:
    """A nest of shapes with `fn(shape)` for each."""
    if shapes is None:
        return None
    if is_shape(shapes):
        return fn(tuple(shapes))
    if isinstance(shapes, dict):
        return {key: map_shapes(fn, shape) for key, shape in shapes.items()}
    if not isinstance(shapes, (list, tuple)):
        raise ValueError(f"A shape is a tuple of ints and None, but got {shapes!r}.")
    mapped = [map_shapes(fn, shape) for shape in shapes]
    return tuple(mapped) if isinstance(shapes, tuple) else mapped


def shapes_of(values: Any) -> Any:
    """A nest of tensors with the shape of each, as a tuple."""
    return nest.map_structure(lambda value: dims_of(value) if hasattr(value, "shape") else None, values)


def _described(value: Any) -> Any:
    if not hasattr(value, "shape") or not hasattr(value, "dtype"):
        return value
    tensor = KerasTensor(dims_of(value), value.dtype, hasattr(value, "dense_shape"))
    tensor._keras_mask = nest.map_structure(_described, getattr(value, "_keras_mask", None))
    return tensor


def infer(fn: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """What `fn` returns, as KerasTensors, found by running it on placeholders in a graph that is dropped."""
    from tfbind._tracing.traced_graph import TracedGraph
    from tfbind._values.sparse_tensor import SparseTensorSpec
    from tfbind._values.specs import TensorSpec

    graph = TracedGraph("inference")
    graph.autograph = True

    def placeholder(value: Any) -> Any:
        if type(value) is not KerasTensor:
            return value
        tensor = graph.argument(
            (SparseTensorSpec if value.sparse else TensorSpec)(value.shape, value.dtype), "x"
        )
        if value._keras_mask is not None:
            tensor._keras_mask = nest.map_structure(placeholder, value._keras_mask)
        return tensor

    with graph.building():
        args, kwargs = nest.map_structure(placeholder, (args, kwargs))
        return nest.map_structure(_described, fn(*args, **kwargs))
