"""Subgraph: the body of a function, branch or loop. It captures what it uses from outside."""

from __future__ import annotations

import contextlib
import functools
import gc
import math
import re
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from tfbind._dispatch import opdef
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._graph.graph import Graph
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph_order import ProgramOrder
from tfbind._native import errors
from tfbind._native.handles import object_address
from tfbind._native.library import lib
from tfbind._runtime import seeds
from tfbind._runtime.signals import apart_from_handlers
from tfbind._runtime.state import NOT_RECORDING, local
from tfbind._values import convert
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor

_EMBEDDED_ELEMENTS = 128  # a captured value up to this size is a constant, which shape inference can read
# A gradient adds these ops to the forward graph, so that only a shape is saved for it, not a whole tensor.
_SHAPE_OPS = {"Shape", "ShapeN", "Size", "Rank", "TensorListLength", "TensorListElementShape"}


def valid_name(text: str) -> str:
    """`text` as the name of an op or a function."""
    return re.sub(r"[^A-Za-z0-9_]", "_", text).lstrip("_") or "arg"


@functools.cache
def _shield_traces() -> None:
    """From now on, the garbage collector runs finalizers outside any function that is being built."""
    settings = local, {**NOT_RECORDING, "graph": None}
    if not lib.tfb_shield_traces(object_address(gc.callbacks), object_address(settings)):
        raise MemoryError


def _are_constant(tensors: Sequence[Any]) -> bool:
    """Whether they depend on no argument and no state."""
    pending = [x.op for x in tensors if type(x) is not EagerTensor]
    seen = set(pending)
    while pending:
        op = pending.pop()
        if op.type == "Placeholder" or op.plan.op.is_stateful:
            return False
        pending += (new := {x.op for x in op.inputs} - seen)
        seen |= new
    return True


class Subgraph(Graph):
    """A graph inside the one that the thread is building, or inside eager execution.

    `captures` maps the key of each outside tensor to that tensor and its stand-in here. The outside tensor
    may be from any enclosing level, since each graph in between captures it in turn. A graph that holds the
    gradient of `forward` may also use the tensors of `forward`.
    """

    building_function = True
    extends_forward = False  # whether `forward` will be given more outputs, so that ops may be added to it
    may_be_pruned = False  # if so, a stateful call is not inlined, so that pruning keeps its effects

    def __init__(self, name: str, forward: Subgraph | None = None) -> None:
        super().__init__()
        _shield_traces()
        self.name = name
        self.outer_graph = local.graph
        self.seed, self._follows_global_seed = seeds.global_seed, True
        if (outer := local.graph) is not None:
            self._collections, self._streams = outer._collections, outer._streams
            self.seed, self._follows_global_seed = outer.seed, outer._follows_global_seed
        self.first_seed = self.seed
        self.captures: dict[Any, tuple[Tensor, Any]] = {}
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.order = ProgramOrder()
        self.compiled: bool = getattr(local.graph, "compiled", False)  # whether XLA will run it
        self._forward = forward
        self._shape_ops: dict[Any, Operation] = {}  # those that gradients have added
        self._stand_ins: dict[Any, Any] = {}
        self._embedded: list[tuple[weakref.ref[Tensor], Tensor]] = []

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """A scope in which this thread's ops are added here, except those of a signal handler."""
        with apart_from_handlers(), super().as_default():
            yield self

    def stand_alone(self, salt: int = 0) -> None:
        """Make this the graph of a function that may be called anywhere, with random streams of its own."""
        self._streams, self._follows_global_seed = seeds.Streams(salt), True

    @property
    def external_captures(self) -> list[Tensor]:
        """The outside tensors that this graph uses."""
        return [outer for outer, _ in self.captures.values()]

    @property
    def internal_captures(self) -> list[Tensor]:
        """The tensors that stand for `external_captures` here."""
        return [inner for _, inner in self.captures.values()]

    def originals(self) -> dict[Any, Tensor]:
        """The outside tensors by the keys of their stand-ins, which may be inputs or constants."""
        found = {inner._key: key.tensor for key, inner in self._stand_ins.items() if not isinstance(key, int)}
        found |= {inner._key: outer for ref, inner in self._embedded if (outer := ref()) is not None}
        return found | {inner._key: outer for outer, inner in self.captures.values()}

    def _unscoped(self) -> AbstractContextManager[Any]:
        return self._scoped(name="", controls=(), devices=(), device="", colocations=())

    def placeholder(self, dtype: Any, shape: TensorShape, name: str, handle_data: Any = None) -> Any:
        """A new tensor that can be an input of a function."""
        plan = plan_for(opdef.get("Placeholder"), {"dtype": dtype.base_dtype, "shape": shape._dims})
        with self._unscoped():
            tensor = self._add_op(plan, (), valid_name(name)).outputs[0]
        tensor._handle_data = handle_data
        return tensor

    def placeholder_like(self, tensor: Tensor, name: str = "placeholder") -> Any:
        """A placeholder with the dtype, static shape and handle data of `tensor`."""
        return self.placeholder(tensor.dtype, tensor.shape, name, tensor._handle_data)

    def _add_constant(self, value: EagerTensor, name: str | None) -> Tensor:
        if value.dtype._numpy is None or hasattr(value, "_is_asset"):
            return self._capture(value)
        tensor: Any = super()._add_constant(value, name)
        tensor.op._constant = value
        return tensor

    def _can_see(self, graph: Graph) -> bool:
        level: Any = self
        while level is not None:
            if graph is level or graph is getattr(level, "_forward", None):
                return True
            level = level.outer_graph
        return False

    def _made_in_forward(self, tensor: Any) -> bool:
        forward = self._forward
        if forward is None or type(tensor) is EagerTensor or tensor.graph is not forward:
            return False
        return not any(inner is tensor for _, inner in forward.captures.values())

    def _capture(self, tensor: Any) -> Tensor:
        if type(tensor) is not EagerTensor and tensor.graph is self:
            return tensor
        found = self._stand_ins.get(tensor._key)
        if found is None:
            found = self._stand_ins[tensor._key] = self._new_stand_in(tensor)
        return found

    def _new_stand_in(self, tensor: Any) -> Tensor:
        value = None if hasattr(tensor, "_is_asset") else tensor  # a loader gives an asset another path
        if type(tensor) is not EagerTensor:
            if self._forward and not self.extends_forward and tensor._key in self._forward.captures:
                # The forward graph's stand-in is available wherever that graph has run.
                return self._capture(self._forward.captures[tensor._key][1])
            if not self._can_see(tensor.graph):
                is_inner = isinstance(tensor.graph, Subgraph) and tensor.graph._can_see(self)
                raise (errors.InaccessibleTensorError if is_inner else TypeError)(
                    f"{tensor!r} was made in {tensor.graph!r}, and is out of scope here. Return it from "
                    "the function, branch or loop that made it, or carry it in a TensorArray."
                )
            fixed = not tensor.dtype._differentiable or self._made_in_forward(tensor)
            value = tensor.op._constant if fixed else None
        if value is None or value.dtype._numpy is None or math.prod(value._dims) > _EMBEDDED_ELEMENTS:
            return self.input_for(tensor)
        with self._unscoped():
            constant: Any = self._add_constant(value, None)
        if value is tensor and value.dtype._differentiable:
            # The graph holds a copy, so that `settle` can tell whether anything else holds the original.
            constant.op._constant = convert.to_tensor(value._static_value(), value.dtype)
            self._embedded.append((weakref.ref(value), constant))
        return constant

    def input_for(self, tensor: Any) -> Any:
        """The input that stands for an outside tensor, which is added if there is none."""
        if tensor._key not in self.captures:
            inner = self.placeholder_like(tensor, "captured")
            self.captures[tensor._key] = (tensor, inner)
            if type(tensor) is EagerTensor or tensor.op.type == "VarHandleOp":
                self.order.distinct.add(inner._key)
        return self.captures[tensor._key][1]

    def settle(self) -> None:
        """Make an input of each embedded constant whose tensor is still alive, as a tape could watch it."""
        held = [(tensor, inner) for ref, inner in self._embedded if (tensor := ref()) is not None]
        literals = set(map(id, list(convert.constants.values()))) if held else ()
        for tensor, inner in held:
            if id(tensor) not in literals:
                self.captures[tensor._key] = (tensor, inner)
        self._embedded.clear()

    def _add_op(self, plan: Plan, inputs: Sequence[Any], name: str | None) -> Operation:
        if (
            self._forward
            and self.extends_forward
            and plan.type in _SHAPE_OPS
            and all(map(self._made_in_forward, inputs))
        ):
            known, key = self._forward._shape_ops, (plan, *(tensor._key for tensor in inputs))
            return known.get(key) or known.setdefault(key, self._forward._add_op(plan, inputs, name))
        if plan.type == "StatelessWhile" and not self.compiled and _are_constant(inputs):
            # The runtime would fold it by a recursion as deep as the loop is long. It folds no `While`.
            plan = plan.changed({}, op=opdef.get("While"))
        op = super()._add_op(plan, inputs, name)
        if plan.op.is_stateful:
            self.order.note(op)
        return op

    def _extra_control_inputs(self, plan: Plan, inputs: Sequence[Tensor]) -> Sequence[Operation]:
        return self.order.before(plan, inputs) if plan.op.is_stateful else ()

    def __repr__(self) -> str:
        return f"<graph of {self.name}>"
