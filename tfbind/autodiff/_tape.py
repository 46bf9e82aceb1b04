"""GradientTape."""

from __future__ import annotations

import contextlib
import enum
import operator
from collections.abc import Sequence
from typing import Any, TypeVar, overload

from tfbind._native.bases import Scope
from tfbind._runtime.state import NOT_RECORDING, local, record_to, recording, recording_to
from tfbind._values import nest
from tfbind._values.composites import carriers, gradient_carriers, with_carriers
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import Operand, unwrapped
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff import _jacobian
from tfbind.autodiff._ancestry import catch_up
from tfbind.autodiff._engine import needed_for, tape_backward
from tfbind.autodiff._log import Log
from tfbind.autodiff._registry import Rule, load_rules
from tfbind.autodiff._repeats import backward_in_one_call
from tfbind.autodiff._values import add, filled_like, ones_for

_key_of_handle = operator.attrgetter("handle._key")

Source = TypeVar("Source", bound=Operand)


class UnconnectedGradients(enum.Enum):
    """What a source gets when the target does not depend on it."""

    NONE = "none"
    ZERO = "zero"


def traced_tensor(value: Any, role: str) -> Tensor:
    """The tensor whose key stands for `value`: itself, a variable's handle, or a composite's values."""
    if isinstance(value := unwrapped(value), Variable):
        return value.handle
    if isinstance(value, Tensor):
        return value
    if hasattr(value, "__composite_gradient__") and len(inside := carriers(value)) == 1:
        return traced_tensor(inside[0], role)
    raise (ValueError if role == "watch" else TypeError)(
        f"`{role}` takes tensors and variables, but got {type(value).__name__}: {value!r}."
    )


class _Pause(recording_to, contextlib.ContextDecorator):
    """The block of `stop_recording`."""

    def __init__(self, tape: GradientTape) -> None:
        self._tape = tape

    def _recreate_cm(self) -> _Pause:
        return _Pause(self._tape)

    def _enter(self) -> None:
        tape, self._outer = self._tape, None
        if tape not in local.recorders:
            raise (ValueError if tape._state == "in use" else RuntimeError)("This tape is not recording.")
        self._outer = local.recorders
        self._recorders = tuple(recorder for recorder in self._outer if recorder is not tape)
        tape._stop()


class GradientTape(Scope):
    """Records the ops that run in its `with` block on watched tensors, to differentiate them afterwards.

    Args:
        persistent: Whether `gradient` may be called more than once, for which the tape keeps its
            tensors.
        watch_accessed_variables: Whether trainable variables are watched without a call of `watch`.

    Example:
        >>> x = tf.Variable(3.0)
        >>> with tf.GradientTape() as tape:
        ...     y = x * x
        >>> float(tape.gradient(y, x))
        6.0
    """

    _native_log: Any = property(operator.attrgetter("_log.address"))

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        load_rules()
        self._persistent = persistent
        self._watch_accessed_variables = watch_accessed_variables
        self._state = "new"  # then "in use"; "spent" once a tape that is not persistent has been used
        self._log = Log()
        self._reads: dict[int, tuple[int, Tensor]] = {}  # see Variable._as_operand

    def _enter(self) -> GradientTape:
        recorders = local.recorders
        if self in recorders:
            raise ValueError("This tape is already recording, and cannot be entered again.")
        self._state, self._has_ended = "in use", False
        local.__dict__.update(recording((*recorders, self)))
        return self

    def _leave(self) -> None:
        self._has_ended = True
        self._stop()

    def _stop(self) -> None:
        self._reads.clear()
        recorders = local.recorders
        if recorders == (self,):
            local.__dict__.update(NOT_RECORDING)
        elif self in recorders:
            at = recorders.index(self)
            record_to(recorders[:at] + recorders[at + 1 :])

    def _record(
        self, plan: Any, inputs: Sequence[Tensor], outputs: Sequence[Tensor], rule: Rule | None = None
    ) -> None:
        self._log.add(plan, inputs, outputs, rule)

    def _variable_read(self, variable: Variable) -> bool:
        if self._watch_accessed_variables:
            return self._log.watch_variable(variable)
        return self._watches(variable.handle)

    def _watches(self, tensor: Tensor) -> bool:
        return self._log.tracks(tensor._key)

    def watch(self, tensor: Any) -> None:
        """Record the ops on a tensor, a variable, or any nest of them. Integers have no gradient."""
        for item in (tensor,) if isinstance(tensor, Tensor) else carriers(tensor, any_composite=True):
            if isinstance(item, Variable):
                self._log.watch_variable(item)
            elif (item := traced_tensor(item, "watch")).dtype._differentiable:
                self._log.watch(item)

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that this tape has watched, in the order in which they were made."""
        variables = [variable for variable in self._log.watched.values() if variable is not None]
        return tuple(sorted(variables, key=lambda variable: variable._serial))

    def stop_recording(self) -> _Pause:
        """A block whose ops this tape does not record."""
        return _Pause(self)

    def reset(self) -> None:
        """Forget all that has been recorded and watched, and go on recording."""
        if self not in local.recorders:
            raise ValueError("This tape is not recording.")
        for held in (self._log, self._log.watched, self._reads):
            held.clear()

    # The `Any` stands for None and IndexedSlices, which most callers need not rule out.
    @overload
    def gradient(
        self,
        target: Any,
        sources: Operand,
        output_gradients: Any = None,
        unconnected_gradients: Any = ...,
    ) -> Tensor | Any: ...
    @overload
    def gradient(
        self,
        target: Any,
        sources: list[Source],
        output_gradients: Any = None,
        unconnected_gradients: Any = ...,
    ) -> list[Tensor | Any]: ...
    @overload
    def gradient(
        self, target: Any, sources: Any, output_gradients: Any = None, unconnected_gradients: Any = ...
    ) -> Any: ...
    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target`, weighted by `output_gradients`, structured as `sources`."""
        if self._state != "in use":
            raise self._unusable()
        if unconnected_gradients is not UnconnectedGradients.NONE:
            unconnected_gradients = UnconnectedGradients(unconnected_gradients)
        if not self._persistent and local.recorders:
            self._leave()
        if type(sources) is list and unconnected_gradients is UnconnectedGradients.NONE:
            try:
                keys = list(map(_key_of_handle, sources))
            except AttributeError:  # they are not all variables
                pass
            else:
                return self._gradients(_seeds(target, output_gradients), keys)
        flat = [sources] if isinstance(sources, Operand) else carriers(sources)
        leaves = [traced_tensor(source, "sources") for source in flat]
        results = self._gradients(_seeds(target, output_gradients), [leaf._key for leaf in leaves])
        if unconnected_gradients is UnconnectedGradients.ZERO:
            results = [filled_like(leaf, 0) if grad is None else grad for leaf, grad in zip(leaves, results)]
        return results[0] if isinstance(sources, Operand) else with_carriers(sources, iter(results))

    def _gradients(self, seeds: dict[Any, Any], sources: list[Any]) -> list[Any]:
        results = backward_in_one_call(self._log, seeds, sources, self._spend)
        if results is not None:
            return results
        records, tracked = self._log.records()
        wanted = set(sources)
        needed = needed_for(records, wanted, self._log.watched.keys(), tracked)
        self._spend()
        grads = {key: ones_for(key) if seed is None else seed for key, seed in seeds.items()}
        tape_backward(records, grads, wanted, needed)
        return [grads.get(key) for key in sources]

    def _spend(self) -> None:
        if not self._persistent:
            self._state = "spent"
            self._log.clear()

    def _unusable(self) -> RuntimeError:
        return RuntimeError(
            "This tape has recorded nothing: use it in a `with` block first."
            if self._state == "new"
            else "A tape gives one gradient or Jacobian, unless it is made with persistent=True."
        )

    def _rows(
        self, target: Tensor, sources: list[Tensor], batch_dims: int, most: int | None, vectorize: bool
    ) -> list[Any]:
        if self._state != "in use":
            raise self._unusable()
        if most is not None and (most := operator.index(most)) < 1:
            raise ValueError(f"`parallel_iterations` must be None or positive, but is {most}.")
        rows = _jacobian.Rows(target, sources, batch_dims, most if vectorize else 1)
        if not self._persistent:
            self._leave()
        keys = [source._key for source in sources]
        if vectorize and (
            found := backward_in_one_call(self._log, {target._key: None}, keys, self._spend, rows)
        ):
            return found
        records, tracked = self._log.records()
        self._spend()
        return rows.of(records, tracked)

    @overload
    def jacobian(
        self,
        target: Any,
        sources: Operand,
        unconnected_gradients: Any = ...,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor | Any: ...
    @overload
    def jacobian(
        self,
        target: Any,
        sources: list[Source],
        unconnected_gradients: Any = ...,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> list[Tensor | Any]: ...
    @overload
    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = ...,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any: ...
    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The derivative of each element of `target`: per source, of shape `target.shape + source.shape`.

        At most `parallel_iterations` elements share a backward pass. By default, memory sets that number.
        """
        zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        leaves = [traced_tensor(source, "sources") for source in nest.flatten(sources)]
        target = self._read(target)
        rows = self._rows(target, leaves, 0, parallel_iterations, experimental_use_pfor)
        found = _jacobian.jacobians(rows, target, leaves, zeros)
        return nest.pack_sequence_as(sources, found)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor:
        """The Jacobian of each `target[i]` by `source[i]`, on which alone it must depend. Never None."""
        UnconnectedGradients(unconnected_gradients)
        leaf, target = traced_tensor(source, "source"), self._read(target)
        ours, theirs = target.shape.with_rank_at_least(2), source.shape.with_rank_at_least(2)
        if not ours[:1].is_compatible_with(theirs[:1]):
            raise ValueError(f"The target {ours} and the source {theirs} must have the same batch size.")
        [rows] = self._rows(target, [leaf], 1, parallel_iterations, experimental_use_pfor)
        return _jacobian.batch_jacobian(rows, target, leaf)

    def _read(self, target: Any) -> Tensor:
        """The target of a Jacobian as a tensor. A variable is read on this tape."""
        if not isinstance(target := unwrapped(target), Variable):
            return traced_tensor(target, "target")
        with recording_to(local.recorders if self in local.recorders else (*local.recorders, self)):
            return target._as_tensor()


def _seeds(target: Any, output_gradients: Any) -> dict[Any, Any]:
    """The first gradients, by key. None stands for ones in the layout of that key."""
    if local.graph is not None:
        flat = [traced_tensor(item, "target") for item in carriers(target)]
        catch_up(flat, lambda recorder: isinstance(recorder, GradientTape))
    if output_gradients is None and isinstance(target, Tensor):
        dtype = target.dtype
        if type(target) is EagerTensor and dtype.is_floating:
            return {target._key: None}
        return {target._key: filled_like(target, 1)} if dtype._differentiable else {}
    targets = [traced_tensor(item, "target") for item in carriers(target)]
    weights: list[Any] = [None] * len(targets)
    if output_gradients is not None:
        wholes, weights = nest.flatten(target), nest.flatten(output_gradients)
        if len(weights) != len(wholes):
            raise ValueError(f"`output_gradients` has {len(weights)} items for {len(wholes)} targets.")
        weights = gradient_carriers(wholes, weights)
    grads: dict[Any, Any] = {}
    for tensor, weight in zip(targets, weights):
        if not tensor.dtype._differentiable:
            continue
        if weight is None and output_gradients is not None:
            raise ValueError(
                f"`output_gradients` holds None for a target of shape {tensor.shape}. Give it a weight, such "
                "as ones_like(target), or leave the target out."
            )
        if weight is None:
            weight = filled_like(tensor, 1)
        elif not isinstance(weight, IndexedSlices):
            weight = convert_to_tensor(weight, dtype_hint=tensor.dtype)
        grads[tensor._key] = add(grads[tensor._key], weight) if tensor._key in grads else weight
    return grads
