"""Functions that bring their own gradient."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch import opdef
from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import plan_for
from tfbind._runtime.state import local, recording_to
from tfbind._values import nest, ops
from tfbind._values.composites import carriers, gradient_carriers, with_carriers
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import Operand
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff._closures import Closure
from tfbind.autodiff._forward import ForwardAccumulator
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import Rule
from tfbind.autodiff._tape import GradientTape
from tfbind.autodiff._values import zeros_for

_UNCHANGED = Rule(lambda _, *grads: grads, zeros=False)


class _VariableWatcher:
    """A recorder that notes only which trainable variables are read."""

    def __init__(self) -> None:
        self.variables: dict[int, Variable] = {}
        self.closures: set[Closure] = set()

    def _record(self, plan: Any, inputs: Any, outputs: Any, rule: Any = None) -> None:
        pass

    def _variable_read(self, variable: Variable) -> None:
        self.variables[id(variable)] = variable

    def _closure_runs(self, closure: Closure) -> None:
        self.closures.add(closure)

    def _watches(self, tensor: Tensor) -> bool:  # noqa: ARG002
        return False


def _carriers(structure: Any) -> list[Any]:
    """The tensors through which the gradients of a nest flow, with None for each plain value."""
    return [x._as_tensor() if isinstance(x, Operand) else None for x in carriers(structure, True)]


def _as_gradient(grad: Any, op: Record, at: int) -> Any:
    if grad is None or isinstance(grad, (Tensor, IndexedSlices)):
        return grad
    return convert_to_tensor(grad, None, op.input_dtype(at))


def _takes_variables(grad_fn: Callable[..., Any]) -> bool:
    parameters = inspect.signature(grad_fn).parameters
    return "variables" in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _attach(outputs: list[Tensor], inputs: list[Tensor], backward: Callable[..., list[Any]]) -> list[Tensor]:
    """Copies of `outputs` whose gradients go to `inputs`, by `backward(*grads)`."""
    count = len(outputs)

    def rule_after(skipped: int) -> Rule:
        def function(op: Record, *grads: Any) -> list[Any]:
            kept = op.outputs or [None] * count
            upstream = [
                zeros_for(op.output_keys[at], kept[at]) if grads[at] is None else grads[at]
                for at in range(count)
            ]
            found = enumerate(backward(*upstream), skipped)
            return [None] * skipped + [_as_gradient(grad, op, at) for at, grad in found]

        handles = tuple(at for at, tensor in enumerate(outputs) if tensor.dtype._numpy is None)
        return Rule(function, outputs=handles, zeros=False)

    # In a graph the inputs pass through the op too, since `gradients` follows only the graph's edges.
    passing = outputs if local.graph is None else outputs + inputs
    plan = plan_for(opdef.get("IdentityN"), {}, (len(passing),))
    with recording_to():
        copies = execute(plan, passing)[:count]
    if local.graph is not None:
        copies[0].op._gradient_rule = rule_after(count)
    for copy, original in zip(copies, outputs):
        if original._handle_data is not None:
            copy._handle_data = original._handle_data
    for recorder in local.recorders:
        # As in TensorFlow, forward mode uses the tangent from the function's own ops, if there is one,
        # instead of the custom gradient.
        known = [isinstance(recorder, ForwardAccumulator) and recorder._watches(item) for item in outputs]
        if inputs and not all(known):
            recorder._record(plan, inputs, copies, rule_after(0))
        if any(known):
            recorder._record(plan, outputs, copies, _UNCHANGED)
    return copies


def _call(f: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], recorded: bool = True) -> Any:
    """Call `f`, which returns (result, grad_fn). Second derivatives need its own ops to be `recorded`."""
    watcher = _VariableWatcher()
    with recording_to((*local.recorders, watcher) if recorded else (watcher,)):
        returned = f(*args, **kwargs)
    for closure in watcher.closures:
        closure.announce()
    if not (isinstance(returned, (tuple, list)) and len(returned) == 2 and callable(returned[1])):
        raise TypeError(f"A function with a custom gradient must return (result, grad_fn), not {returned!r}.")
    result, grad_fn = returned
    leaves = nest.flatten(args)
    for item in carriers([args, kwargs], True):
        watcher.variables.pop(id(item), None)
    variables = sorted(watcher.variables.values(), key=lambda variable: variable._serial)
    if variables and not _takes_variables(grad_fn):
        names = [variable.name for variable in variables]
        raise TypeError(f"The function reads the variables {names}, so its grad_fn must take `variables`.")
    inputs, count, results = _carriers(leaves + variables), len(leaves), nest.flatten(result)
    # Only composites are kept for the backward pass: they say how to split and join gradients.
    arguments, wholes = (
        [x if isinstance(x, nest.CompositeTensor) else None for x in xs] for xs in (leaves, results)
    )
    flowing = [at for at, tensor in enumerate(inputs) if tensor is not None]

    def backward(*upstream: Any) -> list[Any]:
        upstream = tuple(with_carriers(wholes, iter(upstream), True))
        grads, of_variables = (
            grad_fn(*upstream, variables=variables) if variables else (grad_fn(*upstream), ())
        )
        grads = nest.flatten(grads)
        if len(grads) != count or len(of_variables) != len(variables):
            raise ValueError(
                f"grad_fn must give gradients for {count} arguments and {len(variables)} variables, "
                f"but gave {len(grads)} and {len(of_variables)}."
            )
        grads = [*gradient_carriers(arguments, grads, True), *of_variables]
        return [grads[at] for at in flowing]

    if not results:
        return result
    outputs = [*map(convert_to_tensor, carriers(results, True))]
    copies = _attach(outputs, [inputs[at] for at in flowing], backward)
    return with_carriers(result, iter(copies), True)


class _Decorated:
    """Like a function, but as a method it binds `self` first, so that `self` needs no gradient."""

    def __init__(self, f: Any, call: Callable[..., Any]) -> None:
        if not callable(f):
            raise TypeError(f"`f` must be callable, but got {f!r}.")
        functools.update_wrapper(self, f, updated=())
        self._f, self._call = f, call

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self._f)

    def __get__(self, instance: Any, owner: Any = None) -> _Decorated:
        if instance is None or not hasattr(self._f, "__get__"):
            return self
        return _Decorated(self._f.__get__(instance, owner), self._call)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._f, args, kwargs)


def custom_gradient(f: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Decorate a function that returns `(result, grad_fn)`, so that it returns `result` with that gradient.

    `grad_fn(*upstream)` gives one gradient per positional argument. If the function reads trainable
    variables, it is `grad_fn(*upstream, variables=...)`, and gives `(of_arguments, of_variables)`.
    """
    return custom_gradient if f is None else _Decorated(f, _call)


def _recomputing(f: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    def grad_fn(*upstream: Any, variables: Sequence[Variable] = ()) -> Any:
        leaves = carriers(args, True)
        # Without this control dependency, a graph would merge the recomputation with the forward pass.
        waits = [grad for grad in carriers(upstream, True) if isinstance(grad, Tensor)]
        with contextlib.nullcontext() if local.graph is None else local.graph.control_dependencies(waits):
            fresh = {at: ops.Identity(t) for at, t in enumerate(_carriers(args)) if t is not None}
        sources = [*fresh.values(), *variables]
        with GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(sources)
            again = (fresh.get(at, item) for at, item in enumerate(leaves))
            result = f(*with_carriers(args, again, True), **kwargs)
        seeded = [
            pair for pair in zip(carriers(result, True), carriers(upstream, True)) if pair[1] is not None
        ]
        grads = tape.gradient([target for target, _ in seeded], sources, [grad for _, grad in seeded])
        by_position = dict(zip(fresh, grads))
        of_args = with_carriers(nest.flatten(args), map(by_position.get, range(len(leaves))), True)
        return (of_args, grads[len(fresh) :]) if variables else of_args

    return _call(lambda *args, **kwargs: (f(*args, **kwargs), grad_fn), args, kwargs, recorded=False)


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, but it is run again in the backward pass, so that its intermediate tensors need not be kept."""
    return _Decorated(f, _recomputing)


def _passing_through(f: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    def grad_fn(*upstream: Any, variables: Sequence[Variable] = ()) -> Any:
        return (upstream, [None] * len(variables)) if variables else upstream

    return _call(lambda *args, **kwargs: (f(*args, **kwargs), grad_fn), args, kwargs, recorded=False)


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, but with the gradient of the identity."""
    return _Decorated(f, _passing_through)
