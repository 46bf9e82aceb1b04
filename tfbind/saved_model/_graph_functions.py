"""Parts of a TensorFlow 1 graph as functions, whose variables and tables are eager objects."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from tfbind._dispatch import opdef
from tfbind._graph.dataflow import is_dataflow
from tfbind._native import protos
from tfbind._tracing.library import FunctionLibrary
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.saved_model._objects import Unshared

REF_VARIABLES = ("VariableV2", "Variable")
_UPDATES = {
    "Assign": "AssignVariableOp",
    "AssignAdd": "AssignAddVariableOp",
    "AssignSub": "AssignSubVariableOp",
}


def endpoint(name: str) -> tuple[str, int]:
    """The node and the output that a tensor's name stands for."""
    node, _, index = name.lstrip("^").partition(":")
    return node, int(index or 0)


class GraphFunctions:
    """Copies nodes of a GraphDef into the function that is being traced."""

    def __init__(self, graph_def: Any) -> None:
        self.nodes = {node.name: node for node in graph_def.node}
        self.state: dict[str, Any] = {}  # by node: the variable, or the handle of a table, that replaces it
        self._edit = Unshared()
        self._library = FunctionLibrary(graph_def.library, self._edit)
        self._functions = {function.signature.name for function in graph_def.library.function}

    def needed(self, names: Iterable[str], fed: Collection[tuple[str, int]] = ()) -> list[Any]:
        """The nodes that these tensors and ops need, each after its inputs."""
        found, seen = [], set()
        stack: list[Any] = list(names)[::-1]
        while stack:
            item = stack.pop()
            if not isinstance(item, str):
                found.append(item)
            elif (place := endpoint(item)) not in fed and place[0] not in seen:
                seen.add(place[0])
                stack += [self.nodes[place[0]], *reversed(self.nodes[place[0]].input)]
        return found

    def can_copy(self, node: Any) -> bool:
        """Whether a function can do what the node does. Old control flow and most reference ops cannot."""
        if node.op in _UPDATES:
            return self.nodes[endpoint(node.input[0])[0]].op in (*REF_VARIABLES, *_UPDATES)
        if node.op in REF_VARIABLES or node.op in self._functions:
            return True
        definition = opdef.get(node.op)
        uses_refs = any(arg.is_ref for arg in (*definition.inputs, *definition.outputs))
        return not uses_refs and not is_dataflow(node.op)

    def add(self, node: Any, inputs: list[Any]) -> list[Any]:
        """Copy one node. A reference is the variable itself, which is read by the op that takes it."""
        if node.name in self.state:
            value = self.state[node.name]
            return [value._accessed() if node.op == "VarHandleOp" else value]
        if node.op == "Placeholder":
            raise ValueError(f"The placeholder {node.name!r} is needed, but is not among the inputs.")
        if node.op == "Identity" and isinstance(inputs[0], Variable):
            return inputs
        if node.op in _UPDATES:
            getattr(ops, _UPDATES[node.op])(inputs[0].handle, convert_to_tensor(inputs[1]))
            return inputs[:1]
        if node.op == "NoOp":
            return []
        self._edit(node := protos.NodeDef.FromString(node.SerializeToString()))
        return list(self._library._add(node, [*map(convert_to_tensor, inputs)]).values())

    def run(self, feeds: Mapping[str, Any], fetches: list[str], targets: Iterable[str] = ()) -> list[Tensor]:
        """Copy what `fetches` and `targets` need, given `feeds`, and return the fetched tensors."""
        values = {endpoint(name): value for name, value in feeds.items()}
        for node in self.needed([*fetches, *targets], set(values)):
            outputs = self.add(node, [values[endpoint(name)] for name in node.input if name[0] != "^"])
            for at, value in enumerate(outputs):
                values.setdefault((node.name, at), value)
        return [convert_to_tensor(values[endpoint(name)]) for name in fetches]

    def dtype(self, name: str) -> dtypes.DType:
        """The type of a tensor, from its node alone."""
        node, at = self.nodes[endpoint(name)[0]], endpoint(name)[1]
        kinds: list[int] = []
        for arg in opdef.get(node.op).proto.output_arg:
            if arg.type_list_attr:
                kinds += node.attr[arg.type_list_attr].list.type
                continue
            kind = arg.type or node.attr[arg.type_attr].type
            kind = kind or opdef.get(node.op).attrs[arg.type_attr].default_value.type
            kinds += [kind] * (node.attr[arg.number_attr].i if arg.number_attr else 1)
        return dtypes.as_dtype(kinds[at]).base_dtype
