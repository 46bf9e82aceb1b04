"""The variable that counts a graph's training steps."""

from __future__ import annotations

import contextlib
from typing import Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.default import process_graph
from tfbind._graph.scopes import init_scope, outside_functions
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind._values.operand import Operand
from tfbind._variables.variable import Variable, VariableAggregation
from tfbind.compat.v1._variable_scope import get_variable


def _owner(graph: Any) -> Any:
    return graph or outside_functions(local.graph) or process_graph()


def assert_global_step(global_step_tensor: Any) -> None:
    """Raise TypeError unless this is an integer scalar variable or tensor."""
    step = global_step_tensor
    if not isinstance(step, Operand) or not step.dtype.is_integer or not step.shape.is_compatible_with(()):
        raise TypeError(f"The global step must be an integer scalar, but is {step!r}.")


def get_global_step(graph: Any = None) -> Any:
    """The global step, from its collection or else by the name "global_step". None if there is none."""
    graph = _owner(graph)
    found = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if not found and (op := graph._by_name.get("global_step")) is not None:
        found = [op._variable if hasattr(op, "_variable") else op.outputs[0]]
    if len(found) != 1:
        return None
    assert_global_step(found[0])
    return found[0]


def create_global_step(graph: Any = None) -> Variable:
    """Make the global step: an int64 variable that starts at 0."""
    if get_global_step(graph) is not None:
        raise ValueError("The graph already has a global step.")
    with contextlib.nullcontext() if graph is None else graph.as_default(), init_scope():
        step = get_variable(
            "global_step",
            (),
            dtypes.int64,
            _zero,
            trainable=False,
            aggregation=VariableAggregation.ONLY_FIRST_REPLICA,
        )
    _owner(graph).add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


def _zero(shape: Any, dtype: Any) -> int:  # noqa: ARG001
    return 0


def get_or_create_global_step(graph: Any = None) -> Variable:
    """The global step, which is made if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The value of the global step in a session, or its eager value."""
    return int(global_step_tensor if sess is None else sess.run(global_step_tensor))
