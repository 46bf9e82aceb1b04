"""TracedGraph: the graph in which Python is traced, with the variables that it reads and makes."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._graph.native_function import steps_to
from tfbind._graph.operation import Operation
from tfbind._graph.scopes import init_scope
from tfbind._graph.subgraph import Subgraph
from tfbind._runtime.blocks import block
from tfbind._runtime.state import local, recording_to
from tfbind._values.convert import convert_to_tensor
from tfbind._values.specs import TypeSpec, dense_specs, dense_values, from_dense
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables.variable import Variable


class TracedGraph(Subgraph):
    """A subgraph that knows which variables it reads and makes.

    While it is built it is the outermost recorder, so tapes outside see the call and not its ops.
    """

    may_create_variables: bool | None = None  # None inherits the enclosing function's setting
    limit_at: int | None = None  # in the body of a loop: the input that bounds the iterations
    signature: Callable[[], Any] | None = None  # gives `structured_input_signature`
    structured_outputs: Any = None

    def __init__(self, name: str, forward: Subgraph | None = None) -> None:
        super().__init__(name, forward)
        self.created_variables = False
        self.autograph: bool = getattr(self.outer_graph, "autograph", False)
        self.argument_values: dict[Any, Tensor] = {}  # by placeholder, during the call that is being traced
        # Weak references to the variables inside composite arguments, by flat position.
        self.held_variables: dict[int, Any] = {}
        self._read: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.closures: set[Any] = set()  # of the Python functions that running this graph calls
        # While this graph is built: the recorders outside it, each with the ops that `catch_up` has shown it.
        self.suspended: dict[Any, set[Operation]] = {}

    @property
    def structured_input_signature(self) -> Any:
        """The positional and keyword arguments, with specs in the places of tensors."""
        return self.signature and self.signature()

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that this graph uses."""
        owners = (getattr(handle, "_variable", None) for handle in self.external_captures)
        return tuple(variable for ref in owners if ref and (variable := ref()) is not None)

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """The trainable ones among `variables`."""
        return tuple(variable for variable in self.variables if variable.trainable)

    def _record(self, plan: Any, inputs: Any, outputs: Any, rule: Any = None) -> None:
        """Do nothing, since the graph already holds the op."""

    def _watches(self, tensor: Tensor) -> bool:  # noqa: ARG002
        return False

    def _variable_read(self, variable: Any) -> None:
        self._read[id(variable)] = variable

    def _closure_runs(self, closure: Any) -> None:
        self.closures.add(closure)

    def announce_reads(self) -> None:
        """Tell the thread's tapes of the trainable variables that running this graph reads."""
        for variable in list(self._read.values()):
            for recorder in local.recorders:
                recorder._variable_read(variable)
        for closure in self.closures:
            closure.announce()

    @block
    def building(self) -> Iterator[None]:
        """A scope in which ops are added here, unseen by the tapes outside."""
        kept = [recorder for recorder in local.recorders if getattr(recorder, "_enters_functions", False)]
        before = self.suspended
        self.suspended = {recorder: set() for recorder in local.recorders}
        try:
            with self.as_default(), recording_to((*kept, self)):
                yield
        finally:
            self.suspended = before

    def _variable_created(self, variable: Any) -> None:
        if self.may_create_variables is None and isinstance(self.outer_graph, TracedGraph):
            self.outer_graph._variable_created(variable)
        elif self.may_create_variables is False:
            raise ValueError(
                f"{self.name} makes a variable each time that it is traced, but may do so on its first call "
                "only. Make the variable outside the function, or keep it and make it only if it is missing."
            )
        self.created_variables = True

    def _lift(self, tensor: Any) -> Tensor:
        """The value of a tensor, computed outside the functions that are being traced."""
        from tfbind._tracing.interpreter import run_steps

        graph = None if type(tensor) is EagerTensor else tensor.graph
        if not isinstance(graph, TracedGraph):
            return tensor
        known = {inner._key: outer for outer, inner in graph.captures.values()} | graph.argument_values
        steps = steps_to([tensor.op], (), controls=False)
        values = {}
        for step in steps:
            if step.op.type == "Placeholder":
                key = step.outputs[0]._key
                if key not in known:
                    raise ValueError(
                        f"The initial value of a variable depends on {step.op.name!r}, which has no value "
                        f"while {graph.name} is traced. Make the variable outside, or from a static shape."
                    )
                values[key] = self._lift(known[key])
        with init_scope():
            run_steps([step for step in steps if step.op.type != "Placeholder"], values, graph)
        return values[tensor._key]

    def argument(self, spec: TypeSpec, name: str, value: Any = None) -> Any:
        """A symbolic value of this spec, whose tensors become the next inputs. `value` is the actual one."""
        name = getattr(spec, "name", None) or name
        specs, parts = dense_specs(spec), []
        actual = (
            [None] * len(specs) if value is None or isinstance(value, TypeSpec) else dense_values(spec, value)
        )
        for part, outer in zip(specs, actual):
            if isinstance(outer, Variable):  # captured, like a variable that is passed directly
                self.held_variables[len(self.inputs) + len(self.held_variables)] = weakref.ref(outer)
                parts.append(outer)
                continue
            parts.append(inner := self.placeholder(part.dtype, part.shape, name))
            self.inputs.append(inner)
            if outer is not None:
                inner._handle_data = outer._handle_data
                self.argument_values[inner._key] = outer
        return from_dense(spec, iter(parts))

    def fed(self, specs: list[TypeSpec], values: Any) -> list[Tensor]:
        """The tensors for the inputs that `argument` made for these specs."""
        flat = [leaf for pair in zip(specs, values) for leaf in dense_values(*pair)]
        if any(flat[at] is not held() for at, held in self.held_variables.items()):
            raise TypeError(f"{self.name} was traced for a composite that holds other variables.")
        return [convert_to_tensor(x) for at, x in enumerate(flat) if at not in self.held_variables]
