"""Signatures: the functions of a SavedModel that take and give tensors by name, for serving."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.function import Function
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest
from tfbind._values.specs import TensorSpec, dense_specs, from_dense
from tfbind._values.tensor import Tensor


class Signatures(Mapping[str, ConcreteFunction]):
    """A model's signatures by name. Each is built when it is first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], ConcreteFunction]]) -> None:
        self._makers = makers
        self._made: dict[str, ConcreteFunction] = {}

    def __getitem__(self, name: str) -> ConcreteFunction:
        if name not in self._made:
            if name not in self._makers:
                raise KeyError(f"There is no signature {name!r}, but only {list(self)}.")
            self._made.setdefault(name, self._makers[name]())
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"<signatures {list(self)}>"


def _named_outputs(result: Any, key: str) -> dict[str, Tensor]:
    if not isinstance(result, Mapping):
        items = result if isinstance(result, (list, tuple)) else [result]
        names = getattr(result, "_fields", None) or [f"output_{at}" for at in range(len(items))]
        result = dict(zip(names, items))
    for name, value in result.items():
        if not isinstance(name, str) or not isinstance(value, (Tensor, nest.CompositeTensor)):
            raise ValueError(
                f"The signature {key!r} must return a tensor, or a flat list or dict of tensors, but its "
                f"output {name!r} is {value!r}."
            )
    return dict(result)


def argument_names(concrete: ConcreteFunction) -> list[str]:
    """A distinct name for each tensor that a function takes."""
    specs = dense_specs(concrete._specs)
    counts: collections.Counter[str] = collections.Counter()
    names = []
    for spec, tensor in zip(specs, concrete.inputs):
        name = getattr(spec, "name", None) or tensor.op.name
        names.append(f"{name}_{counts[name]}" if counts[name] else name)
        counts[name] += 1
    return names


def as_signature(function: Any, key: str) -> ConcreteFunction:
    """`function` with its tensors as keyword arguments, and a flat dict as its result."""
    if isinstance(function, Function) and function.input_signature is not None:
        function = function.get_concrete_function()
    if not isinstance(function, ConcreteFunction):
        raise ValueError(
            f"The signature {key!r} must be a concrete function or a `function` with an `input_signature`, "
            f"but is {function!r}."
        )
    names = argument_names(function)
    parts = dense_specs(function._specs)
    specs = {name: TensorSpec(part.shape, part.dtype, name) for name, part in zip(names, parts)}
    graph = TracedGraph("signature_wrapper")
    with graph.building():
        given = {name: graph.argument(specs[name], name) for name in sorted(specs)}
        flat = iter([given[name] for name in names])
        values = [from_dense(spec, flat) for spec in function._specs]
        outputs = _named_outputs(function._call_parts(values), key)
    return ConcreteFunction(Traced(graph, outputs), ((), specs))


def chosen(root: Any, signatures: Any, children: Mapping[str, Any]) -> dict[str, ConcreteFunction]:
    """The signatures to save: those given, those that `root` was loaded with, or its one fit function."""
    if signatures is None:
        signatures = children.get("signatures")
    if signatures is None and hasattr(type(root), "_default_save_signature"):
        signatures = root._default_save_signature
    if signatures is None:
        fit = []
        for child in children.values():
            if isinstance(child, ConcreteFunction) or getattr(child, "input_signature", None) is not None:
                try:
                    fit.append(as_signature(child, ""))
                except ValueError:  # its result is nested, so it is saved as a function only
                    continue
        return {"serving_default": fit[0]} if len(fit) == 1 else {}
    if not isinstance(signatures, Mapping):
        signatures = {"serving_default": signatures}
    return {key: as_signature(function, key) for key, function in signatures.items()}
