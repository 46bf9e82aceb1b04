"""Forward mode, from the backward rules: a rule is linear in its gradients, and its transpose is the JVP."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._native.bases import Scope
from tfbind._native.library import lib
from tfbind._runtime.state import local, record_to, recording_to
from tfbind._values import dtypes, nest
from tfbind._values.composites import carriers, gradient_carriers, with_carriers
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff._ancestry import catch_up
from tfbind.autodiff._closures import Closure
from tfbind.autodiff._engine import backward
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import NO_GRADIENT, RULES, Rule, load_rules
from tfbind.autodiff._tape import GradientTape, UnconnectedGradients, traced_tensor
from tfbind.autodiff._values import filled_like

# Ops that are linear in the inputs at these places, so they are their own JVP. Their rules cannot be
# transposed.
_LINEAR: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("ResizeBicubic", "ResizeBilinear", "ResizeNearestNeighbor", "ScaleAndTranslate"), (0,)),
    **{
        f"SparseSegment{kind}{more}": (0,)
        for kind in ("Sum", "Mean", "SqrtN")
        for more in ("", "WithNumSegments")
    },
    "SegmentMean": (0,),
    "SparseFillEmptyRows": (1, 3),
    "SparseSlice": (1,),
}


class _TransposingTape(GradientTape):
    """A tape that raises on a non-differentiable gradient op, which would silently make a tangent zero."""

    _native_log = 0  # so that it is told of every op

    def _record(
        self, plan: Any, inputs: Sequence[Tensor], outputs: Sequence[Tensor], rule: Rule | None = None
    ) -> None:
        blocks = plan.type.endswith(("Grad", "Gradient")) and RULES.get(plan.type) is NO_GRADIENT
        if blocks and plan.type != "StopGradient" and any(map(self._watches, inputs)):
            raise LookupError(f"Forward mode needs the gradient of the op {plan.type}, which has none.")
        super()._record(plan, inputs, outputs, rule)


def _transposed(record: Record, outputs: list[Tensor], tangents: dict[Any, Tensor]) -> list[Any]:
    """The tangents of an op's `outputs`, given those of its inputs by key."""
    probes = [filled_like(tensor, int(tensor.dtype is not dtypes.variant)) for tensor in outputs]
    grads = {tensor._key: probe for tensor, probe in zip(outputs, probes)}
    with _TransposingTape(watch_accessed_variables=False) as tape:
        tape.watch(probes)
        backward([record], grads, (), tangents)
        reached = [key for key in tangents if key in grads]
        pulled = [convert_to_tensor(grads[key]) for key in reached]
    return tape.gradient(pulled, probes, output_gradients=[tangents[key] for key in reached])


def _applied(plan: Any, inputs: Sequence[Tensor], tangents: dict[Any, Tensor]) -> list[Any]:
    """The tangents of a linear op's differentiable outputs, given those of its inputs by key."""
    places, given = _LINEAR[plan.type], list(inputs)
    if not any(inputs[at]._key in tangents for at in places):
        return []
    for at in places:
        given[at] = tangents[inputs[at]._key] if inputs[at]._key in tangents else filled_like(inputs[at], 0)
    return [tensor for tensor in nest.flatten(execute(plan, given)) if tensor.dtype._differentiable]


class ForwardAccumulator(Scope):
    """Carries `tangents` of `primals` forward through the ops of its `with` block.

    Tapes and accumulators that were entered before it can differentiate the products that it makes.
    """

    def __init__(self, primals: Any, tangents: Any) -> None:
        load_rules()
        self._tangents: dict[Any, tuple[Tensor, Any]] = {}  # by key, with a weak reference to the tensor
        self._spared: deque[int] = deque()
        self._closures: set[Closure] = set()
        self._variables = [primal for primal in carriers(primals) if isinstance(primal, Variable)]
        nest.assert_same_structure(primals, tangents)
        wholes = nest.flatten(primals)
        for primal, tangent in zip(carriers(wholes), gradient_carriers(wholes, nest.flatten(tangents))):
            tensor = traced_tensor(primal, "primals")
            if tensor._key in self._tangents:
                raise ValueError(f"{primal!r} is among the primals twice. Give it the sum of its tangents.")
            tangent = convert_to_tensor(tangent, primal.dtype)
            if not primal.shape.is_compatible_with(tangent.shape):
                raise ValueError(
                    f"A primal of shape {primal.shape} cannot have a tangent of {tangent.shape}."
                )
            if primal.dtype._differentiable:
                self._keep(tensor, tangent)

    def _keep(self, tensor: Tensor, tangent: Tensor) -> None:
        """Hold a tangent for as long as its tensor lives."""
        owner, key = weakref.ref(self), tensor._key

        def forget(_: Any) -> None:
            if (accumulator := owner()) is not None:
                accumulator._forget(key)

        self._tangents[key] = tangent, weakref.ref(tensor, forget)

    def _forget(self, key: Any) -> None:
        # A tape still holds the tensor, so check again later.
        if isinstance(key, int) and lib.tfb_handle(key):
            self._spared.append(key)
        else:
            self._tangents.pop(key, None)

    def _enter(self) -> ForwardAccumulator:
        if self in local.recorders:
            raise ValueError("This accumulator is already recording, and cannot be entered again.")
        self._has_ended = False
        record_to((*local.recorders, self))
        return self

    def _leave(self) -> None:
        self._has_ended = True
        record_to(tuple(recorder for recorder in local.recorders if recorder is not self))

    def _record(
        self, plan: Any, inputs: Sequence[Tensor], outputs: Sequence[Tensor], rule: Rule | None = None
    ) -> None:
        # Recheck two per op, to drain the queue faster than it fills.
        for _ in range(min(2, len(self._spared))):
            self._forget(self._spared.popleft())
        keys = [tensor._key for tensor in inputs]
        tangents = {key: self._tangents[key][0] for key in keys if key in self._tangents}
        rule = rule or RULES.get(plan.type)
        if not tangents or rule is NO_GRADIENT:
            return
        moving = [tensor for tensor in outputs if tensor.dtype._differentiable]
        recorders = local.recorders
        with recording_to(recorders[: recorders.index(self)] if self in recorders else ()):
            if plan.type in _LINEAR:
                found = _applied(plan, inputs, tangents)
            else:
                found = _transposed(Record(plan, rule, keys, inputs, outputs), moving, tangents)
            for tensor, tangent in zip(moving, found):
                if tangent is not None:
                    self._keep(tensor, convert_to_tensor(tangent))

    def _variable_read(self, variable: Any) -> None:
        pass

    def _watches(self, tensor: Tensor) -> bool:
        return tensor._key in self._tangents

    def _closure_runs(self, closure: Closure) -> None:
        self._closures.add(closure)
        closure.watch(self._variables)

    def jvp(self, primals: Any, unconnected_gradients: Any = UnconnectedGradients.NONE) -> Any:
        """The Jacobian-vector products of tensors that were computed in the block, in their structure."""
        zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        if local.graph is not None:
            flat = [traced_tensor(primal, "primals") for primal in carriers(primals)]
            catch_up(flat, lambda recorder: recorder is self)
        for closure in self._closures:
            closure.refuse([variable.handle._key for variable in self._variables])

        def product(primal: Any) -> Tensor | None:
            tensor = traced_tensor(primal, "primals")
            if tensor._key in self._tangents:
                return self._tangents[tensor._key][0]
            return filled_like(tensor, 0) if zeros else None

        return with_carriers(primals, map(product, carriers(primals)))
