"""The base of v1's optimizers. Its hooks have TensorFlow's names, since users' subclasses fill them in."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import tfbind as tf
from tfbind._graph.collections import GraphKeys
from tfbind._graph.grouping import group, tuple_
from tfbind._graph.scopes import control_dependencies, init_scope, name_scope, outside_functions
from tfbind._runtime.devices import device
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import unwrapped
from tfbind._variables.variable import Variable
from tfbind.autodiff._gradients import graph_gradients
from tfbind.compat.v1 import _variables
from tfbind.compat.v1._graphs import get_collection_ref
from tfbind.compat.v1._scope_store import get_variable_scope
from tfbind.compat.v1.train._slot_tables import SlotTables
from tfbind.optimizers._repeats import repeated_update

# What an update does not depend on: slots are made once per variable. The last is in pickles of format 1.
_NO_SETTINGS = frozenset({"_slots", "_non_slots", "_steps"})


def _beside(variable: Variable) -> Any:
    return contextlib.nullcontext() if local.graph is None else local.graph.colocate_with(variable)


def _made_beside(variable: Variable) -> Any:
    return device(variable.device) if local.graph is None else _beside(variable)


def _summed(values: Any, indices: Any) -> tuple[Any, Any]:
    """A sparse gradient with one row for each index."""
    distinct, positions = ops.Unique(indices)
    return ops.UnsortedSegmentSum(values, positions, ops.Size(distinct)), distinct


class Optimizer(SlotTables):
    """Subclasses make their state in `_create_slots`, and update a variable in the `*_apply_*` hooks."""

    GATE_NONE = 0
    GATE_OP = 1
    GATE_GRAPH = 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("An optimizer needs a name, which its slots get too.")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[int, Variable]] = {}
        self._non_slots: dict[tuple[str, Any], Variable] = {}

    def get_name(self) -> str:
        """The name."""
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        """`compute_gradients`, then `apply_gradients`. When eager, `loss` is a function without arguments."""
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """(gradient, variable) for each of `var_list`, by default the trainable variables."""
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(
                f"`gate_gradients` must be GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients!r}."
            )
        variables = None if var_list is None else nest.flatten(var_list)
        if callable(loss):
            with tf.GradientTape() as tape:
                tape.watch(variables or [])
                value = loss()
            variables = list(tape.watched_variables()) if variables is None else variables
            return list(zip(tape.gradient(value, variables, grad_loss), variables))
        if local.graph is None:
            raise RuntimeError("When executing eagerly, `loss` must be a function that computes the loss.")
        if not loss.dtype.is_floating:
            raise ValueError(f"The loss must be a float, but is {loss.dtype.name}.")
        variables = _variables.trainable_variables() if variables is None else variables
        if not variables:
            raise ValueError("There are no variables to optimize.")
        # A read of a resource variable is safe from later updates. Only a ref variable's needs the gate.
        gate = gate_gradients == self.GATE_OP and any(unwrapped(x).dtype._is_ref_dtype for x in variables)
        grads = graph_gradients(
            loss, variables, grad_loss, "gradients", colocate_gradients_with_ops, gate, aggregation_method
        )
        return list(zip(tuple_(grads) if gate_gradients == self.GATE_GRAPH else grads, variables))

    def apply_gradients(
        self,
        grads_and_vars: Any,
        global_step: Any = None,
        name: str | None = None,
        skip_gradients_aggregation: bool = False,
    ) -> Any:
        """Update the variables and then add 1 to `global_step`. In a graph, give the op that does.

        `skip_gradients_aggregation` is an ignored hint.
        """
        given = [(grad, unwrapped(variable)) for grad, variable in grads_and_vars]
        pairs = [(self._checked(grad, variable), variable) for grad, variable in given if grad is not None]
        if not pairs:
            names = [getattr(variable, "name", variable) for _, variable in given]
            raise ValueError(f"None of the variables has a gradient: {names}. Does the loss depend on them?")
        grads, variables = zip(*pairs)
        distribution = local.distribution
        if distribution is not None and distribution.in_replica:
            sums = grads if skip_gradients_aggregation else distribution.sum_gradients(grads, variables)
            with distribution.across():  # so that no variable aggregates its update again
                return Optimizer.apply_gradients(self, zip(sums, variables), global_step, name)
        if local.graph is not None:
            return self._step(pairs, global_step, name)

        def step(items: Sequence[Any]) -> None:
            self._step(list(zip(items, variables)), global_step, name)

        written = variables if global_step is None else (*variables, global_step)
        return repeated_update(self, step, grads, written, _NO_SETTINGS)

    def _step(self, pairs: list[tuple[Any, Any]], global_step: Any, name: str | None) -> Any:
        with init_scope():
            self._create_slots([variable for _, variable in pairs])
        with name_scope(name or self._name) as scope:
            self._prepare()
            updates = [self._update_variable(grad, variable) for grad, variable in pairs]
            done = self._finish(updates, scope if global_step is None else "update")
            if global_step is not None:
                with control_dependencies([done] if done is not None else []):
                    done = global_step.assign_add(1, name=scope, read_value=False)
        if local.graph is not None and not local.graph.building_function:
            get_collection_ref(GraphKeys.TRAIN_OP).append(done)
        return done

    def _checked(self, grad: Any, variable: Any) -> Any:
        if not isinstance(variable, Variable):
            raise TypeError(f"Only a variable can be optimized, but got {variable!r}.")
        dtype = variable.dtype.base_dtype
        grad = grad if isinstance(grad, IndexedSlices) else tf.convert_to_tensor(grad, dtype_hint=dtype)
        if grad.dtype is not dtype:
            raise TypeError(f"{variable.name} is {dtype.name}, but its gradient is {grad.dtype.name}.")
        return grad

    def _update_variable(self, grad: Any, variable: Variable) -> Any:
        resource, sparse = variable._is_resource, isinstance(grad, IndexedSlices)
        if sparse and variable.constraint is not None:
            raise RuntimeError(f"{variable.name} has a constraint, so it cannot take a sparse gradient.")
        with (
            name_scope("update" if variable._graph is None else f"update_{variable.op.name}"),
            _beside(variable),
        ):
            if not sparse:
                update = (self._resource_apply_dense if resource else self._apply_dense)(grad, variable)
            elif resource:
                update = self._resource_apply_sparse_duplicate_indices(grad.values, variable, grad.indices)
            else:
                update = self._apply_sparse_duplicate_indices(grad, variable)
            if variable.constraint is None:
                return update
            with control_dependencies([update] if update is not None else []):
                return variable.assign(variable.constraint(variable.read_value()), read_value=False)

    def get_slot(self, var: Any, name: str) -> Variable | None:
        """The state of this name that the optimizer keeps for a variable."""
        self._take_over(var := unwrapped(var))
        return self._slots.get(name, {}).get(var._serial)

    def get_slot_names(self) -> list[str]:
        """The names that `get_slot` takes."""
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        """The optimizer's own variables in the default graph, by name."""
        graph = outside_functions(local.graph)
        slots = [slot for named in self._slots.values() for slot in named.values()]
        found = [item for item in (*self._non_slots.values(), *slots) if item._graph is graph]
        return sorted(found, key=lambda variable: variable.name)

    def _checkpoint_edges(self) -> dict[str, Variable]:
        return {name: variable for (name, _), variable in self._non_slots.items()}

    # What subclasses use

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _get_or_make_slot(self, var: Any, val: Any, slot_name: str, op_name: str) -> Variable:
        self._take_over(var, in_turn=True)
        slots = self._slots.setdefault(slot_name, {})
        if var._serial not in slots:
            name = "/".join(filter(None, (get_variable_scope().name, var.name.removesuffix(":0"), op_name)))
            with init_scope(), name_scope(""), _made_beside(var):
                options = dict(use_resource=var._is_resource, validate_shape=var.shape.is_fully_defined())
                slots[var._serial] = _variables.Variable(val, False, name=name, **options)
        return slots[var._serial]

    def _filled_slot(self, var: Any, value: float, slot_name: str, op_name: str) -> Variable:
        def filled() -> Any:
            shape = var.shape if var.shape.is_fully_defined() else ops.Shape(var.initialized_value())
            return ops.Fill(shape, tf.constant(value, var.dtype.base_dtype))

        return self._get_or_make_slot(var, filled, slot_name, op_name)

    def _zeros_slot(self, var: Any, slot_name: str, op_name: str) -> Variable:
        return self._filled_slot(var, 0.0, slot_name, op_name)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> Variable:
        key = (name, colocate_with._graph)
        if key not in self._non_slots:
            with init_scope(), _made_beside(colocate_with):
                kind = colocate_with._is_resource
                self._non_slots[key] = _variables.Variable(initial_value, False, name=name, use_resource=kind)
        return self._non_slots[key]

    def _get_non_slot_variable(self, name: str, graph: Any = None) -> Any:
        return self._non_slots.get((name, outside_functions(graph)))

    # What subclasses fill in

    def _create_slots(self, var_list: list[Variable]) -> None:
        """Make the state for these variables, unless it is there."""

    def _prepare(self) -> None:
        """Make what all updates of one step share."""

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} defines no `_apply_dense`.")

    def _resource_apply_dense(self, grad: Any, handle: Any) -> Any:
        return self._apply_dense(grad, handle)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} defines no `_apply_sparse`, for sparse gradients.")

    def _resource_apply_sparse(self, grad: Any, handle: Any, indices: Any) -> Any:
        return self._apply_sparse(IndexedSlices(grad, indices, ops.VariableShape(handle)), handle)

    def _apply_sparse_duplicate_indices(self, grad: Any, var: Any) -> Any:
        return self._apply_sparse(IndexedSlices(*_summed(grad.values, grad.indices), grad.dense_shape), var)

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        values, distinct = _summed(grad, indices)
        return self._resource_apply_sparse(values, handle, distinct)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        """The operation that stands for the whole step."""
        return group(update_ops, name=name_scope)
