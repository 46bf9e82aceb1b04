"""The layers between some KerasTensors and others, as a program."""

from __future__ import annotations

import collections
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tfbind._array import cast
from tfbind._values import dtypes, nest, ops
from tfbind._values.operand import Operand
from tfbind.keras.layers._input import Input, InputLayer
from tfbind.keras.layers._input_spec import dims_of
from tfbind.keras.layers._symbolic import KerasTensor, Node


class _Slot:
    """The place of a tensor among the values of a run."""

    def __init__(self, at: int) -> None:
        self.at = at


class _Step(NamedTuple):
    layer: Any
    only: int | None  # the slot of the argument, if there is just one
    arguments: Any  # (args, kwargs), with slots for tensors
    results: list[int]


def node_of(tensor: KerasTensor) -> Node:
    """The call that made a tensor."""
    if tensor._keras_history is None:
        raise ValueError(f"{tensor!r} comes neither from an Input nor from a layer.")
    layer, index, _ = tensor._keras_history
    return layer._inbound_nodes[index]  # type: ignore[no-any-return]


def fitted(value: Any, wanted: KerasTensor, model_name: str, check_sizes: bool) -> Any:
    """A model's input with the dtype of `wanted`, and with its rank if only a last axis of size 1 differs."""
    if not hasattr(value, "dtype"):
        if value is None and wanted._keras_history.operation.optional:
            return None
        raise ValueError(
            f"The input {wanted.name!r} of {model_name!r} must be a tensor or array, not {value!r}."
        )
    given, dims, shape = value, dims_of(value), wanted.shape
    if dims is not None:
        squeeze = len(dims) == len(shape) + 1 and dims[-1] == 1
        expand = len(dims) == len(shape) - 1 and shape[-1] == 1
        sizes = dims[:-1] if squeeze else (*dims, 1) if expand else dims
        clash = any(None not in pair and pair[0] != pair[1] for pair in zip(sizes[1:], shape[1:]))
        if len(sizes) != len(shape) or clash and check_sizes:
            raise ValueError(
                f"The input {wanted.name!r} of {model_name!r} is incompatible with it: expected the shape "
                f"{(None, *shape[1:])}, but got {dims}."
            )
        if type(value) is KerasTensor:
            value = KerasTensor(sizes, wanted.dtype, value.sparse)
        elif squeeze or expand:
            value = ops.Squeeze(value, squeeze_dims=(-1,)) if squeeze else ops.ExpandDims(value, -1)
    dtype = dtypes.as_dtype(wanted.dtype)
    if dtypes.as_dtype(given.dtype) is not dtype and dtypes.string in (dtype, dtypes.as_dtype(given.dtype)):
        raise ValueError(
            f"The input {wanted.name!r} of {model_name!r} must be {dtype.name}, not {given.dtype!r}."
        )
    if type(value) is not KerasTensor and value.dtype is not dtype:
        value = cast(value, dtype)
    if value is not given and getattr(given, "_keras_mask", None) is not None:
        value._keras_mask = given._keras_mask
    return value


def with_mask(value: Any, mask: Any) -> Any:
    """A tensor that has `mask`, without changing the one given."""
    if mask is None or getattr(value, "_keras_mask", None) is mask:
        return value
    value = ops.Identity(value)
    value._keras_mask = mask
    return value


def _visit(outputs: list[KerasTensor], inputs: set[int]) -> tuple[list[Node], dict[Any, int]]:
    """The nodes that the outputs need, each after its parents, and the order in which layers are met."""
    nodes: list[Node] = []
    met: dict[Any, int] = {}
    seen: set[int] = set()
    pending: list[Any] = outputs[::-1]
    while pending:
        item = pending.pop()
        if isinstance(item, Node):
            nodes.append(item)
        elif id(node := node_of(item)) not in seen:
            seen.add(id(node))
            met.setdefault(node.operation, len(met))
            if id(item) not in inputs and not node.input_tensors:
                raise ValueError(f"The outputs need {item.name!r}, which is not among the `inputs`.")
            pending += [node, *([] if id(item) in inputs else node.input_tensors[::-1])]
    return nodes, met


class Network:
    """`operations` are in Keras's order, on which the order of weights and their place in a file depend."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.input_structure, self.output_structure = inputs, outputs
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)
        for role, tensors in (("inputs", self.inputs), ("outputs", self.outputs)):
            if not tensors or not all(type(tensor) is KerasTensor for tensor in tensors):
                raise ValueError(f"The `{role}` of a model must be KerasTensors, but got {tensors!r}.")
        given = set(map(id, self.inputs))
        if len(given) != len(self.inputs):
            raise ValueError(f"The `inputs` of a model must differ from each other, but got {self.inputs}.")
        nodes, met = _visit(self.outputs, given)
        depths: dict[Any, int] = collections.defaultdict(int)  # of nodes and of layers
        for node in reversed(nodes):
            depth = depths[node] = depths[node.operation] = max(depths[node], depths[node.operation])
            for parent in map(node_of, node.input_tensors):
                depths[parent] = max(depths[parent], depth + 1)
        for tensor in self.inputs:
            met.setdefault(node_of(tensor).operation, -1)
        self.operations = sorted(met, key=lambda layer: (-depths[layer], met[layer]))
        calls = [node for node in reversed(nodes) if not given & set(map(id, node.output_tensors))]
        self.nodes = sorted(calls, key=lambda node: -depths[node])
        self._compile()

    def _compile(self) -> None:
        slots = {id(tensor): at for at, tensor in enumerate(self.inputs)}
        self._size = len(slots)

        def slot(leaf: Any) -> Any:
            return _Slot(slots[id(leaf)]) if type(leaf) is KerasTensor else leaf

        self._steps = []
        for node in self.nodes:
            args, kwargs = arguments = nest.map_structure(slot, (node.args, node.kwargs))
            results = list(range(self._size, self._size + len(node.output_tensors)))
            slots.update(zip(map(id, node.output_tensors), results))
            self._size += len(results)
            only = args[0].at if len(args) == 1 and not kwargs and type(args[0]) is _Slot else None
            self._steps.append(_Step(node.operation, only, arguments, results))
        self._results = [slots[id(tensor)] for tensor in self.outputs]
        self._single = type(self.output_structure) is KerasTensor
        self._dtype, self._sizes = dtypes.as_dtype(self.inputs[0].dtype), self.inputs[0].shape[1:]

    @classmethod
    def between(cls, inputs: Any, outputs: Any) -> Network:
        """The network, with new Inputs in place of any that are the outputs of layers."""
        network = cls(inputs, outputs)
        if not all(isinstance(node_of(tensor).operation, InputLayer) for tensor in network.inputs):
            fresh = [Input(batch_shape=tensor.shape, dtype=tensor.dtype) for tensor in network.inputs]
            network = cls(nest.pack_sequence_as(inputs, fresh), network.run(fresh))
        names = collections.Counter(layer.name for layer in network.operations if not is_operator(layer))
        for name, count in names.items():
            if count > 1:
                raise ValueError(
                    f"The layers of a model need names that differ, but {count} are named {name!r}."
                )
        return network

    def flat_inputs(self, inputs: Any, model_name: str) -> list[Any]:
        """What a caller passed, in the order of `inputs`, each made to fit."""
        dims = getattr(inputs, "_dims", None)
        if dims and len(self.inputs) == 1 and dims[1:] == self._sizes and inputs.dtype is self._dtype:
            return [inputs]
        structure = self.input_structure
        if isinstance(inputs, Mapping):
            by_key = isinstance(structure, Mapping)
            keys = sorted(structure) if by_key else [tensor.name for tensor in self.inputs]
            if any(key in inputs for key in keys) or by_key or len(inputs) != 1:
                inputs = [inputs.get(key) for key in keys]
        values = nest.flatten(inputs)
        if len(values) != len(self.inputs):
            raise ValueError(f"{model_name!r} expects {len(self.inputs)} input(s), but got {len(values)}.")
        return [fitted(value, wanted, model_name, True) for value, wanted in zip(values, self.inputs)]

    def run(self, inputs: list[Any], training: Any = None, apply: Callable[..., Any] | None = None) -> Any:
        """The outputs for flat inputs. `apply(layer, *args, **kwargs)` stands in for each call."""
        values = inputs + [None] * (self._size - len(inputs))
        for layer, only, arguments, results in self._steps:
            if only is not None and apply is None:
                result = layer(values[only]) if training is None else layer(values[only], training=training)
            else:
                args, kwargs = nest.map_structure(
                    lambda x: values[x.at] if type(x) is _Slot else x, arguments
                )
                if (
                    training is not None
                    and kwargs.get("training") is None
                    and len(args) < _training_at(layer)
                ):
                    kwargs["training"] = training
                result = layer(*args, **kwargs) if apply is None else apply(layer, *args, **kwargs)
            if isinstance(result, Operand):
                values[results[0]] = result
            else:
                for at, value in zip(results, nest.flatten(result)):
                    values[at] = value
        if self._single:
            return values[self._results[0]]
        return nest.pack_sequence_as(self.output_structure, [values[at] for at in self._results])


def _training_at(layer: Any) -> float:
    """How many positional arguments it takes to include `training`."""
    names = layer._parameters.positional
    return names.index("training") + 1 if "training" in names else float("inf")


def is_operator(layer: Any) -> bool:
    """Whether a step of a network is one of Python's operators or of `keras.ops`."""
    return type(layer).__module__ == "tfbind.keras.layers._operators"
