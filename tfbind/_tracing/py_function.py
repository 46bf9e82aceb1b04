"""`py_function` and `numpy_function`: Python that runs each time that its graph does."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._native import errors
from tfbind._runtime.state import local, recording_to
from tfbind._tracing import callbacks
from tfbind._tracing.object_table import ObjectTable
from tfbind._values import dtypes, literals, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.specs import TensorSpec, TypeSpec, dense_specs, dense_values, from_dense
from tfbind._values.tensor import Tensor
from tfbind.autodiff._closures import Closure
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import not_differentiable, rule
from tfbind.autodiff._tape import GradientTape

Flat = Callable[[list[Tensor]], list[Tensor]]


def _as_op(fn: Flat, inputs: list[Tensor]) -> list[Tensor]:
    """`fn(inputs)`, failing as an op does."""
    try:
        return fn(inputs)
    except Exception as error:
        code = callbacks.code_of(error)
        trace = "".join(traceback.format_exception(error))
        raise errors.from_code(code, f"{type(error).__name__}: {error}\n{trace}") from error


class _Callback:
    """The Python function behind an op. The op's last output is a ticket for the tape of that call."""

    def __init__(self, fn: Flat, differentiable: bool, closure: Closure | None = None) -> None:
        self.fn, self.differentiable, self._closure = fn, differentiable, closure
        self.keeps_tapes = False  # until a gradient is built, or a tape sees the op run
        self._tapes = ObjectTable()
        self._no_ticket = literals.from_python(-1, dtypes.int64)

    def _taped(self, inputs: list[Tensor]) -> tuple[GradientTape, list[Tensor], list[Tensor]]:
        with GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            tape.watch(inputs)
            return tape, inputs, [ops.Identity(tensor) for tensor in self._run(inputs)]

    def _run(self, inputs: list[Tensor]) -> list[Tensor]:
        closure = self._closure
        if closure is None or not closure.is_watched:
            return _as_op(self.fn, inputs)
        with GradientTape() as tape:
            tape.watch(list(closure.untrainable.values()))
            outputs = _as_op(self.fn, inputs)
        closure.note(tape, outputs)
        return outputs

    def __call__(self, inputs: list[Tensor]) -> list[Tensor]:
        if not (self.keeps_tapes and self.differentiable):
            return [*self._run(inputs), self._no_ticket]
        self._tapes.sweep()
        kept = self._taped(inputs)
        return [*kept[2], self._tapes.issue(kept)]

    def gradients(self, wanted: Sequence[int], seeded: Sequence[int], values: list[Any]) -> list[Tensor]:
        """The gradients of the `wanted` inputs.

        `values` is the call's ticket, then the gradients of the `seeded` outputs, then the inputs.
        """
        kept, grads, inputs = (
            self._tapes.get(values[0]),
            values[1 : 1 + len(seeded)],
            values[1 + len(seeded) :],
        )
        # For a second derivative, the tape around this one has to see the function too.
        tape, inputs, outputs = self._taped(inputs) if kept is None or local.recorders else kept
        targets, sources = [outputs[at] for at in seeded], [inputs[at] for at in wanted]
        return [*map(convert_to_tensor, tape.gradient(targets, sources, grads, "zero"))]


def _add(
    callback: _Callback, inputs: list[Any], kinds: list[Any], name: str | None, stateful: bool = True
) -> Any:
    token = callbacks.register(callback)
    local.graph.kept.append(callback)
    make = getattr(ops, callbacks.STATEFUL_OP if stateful else callbacks.STATELESS_OP)
    return make(inputs, token=token, Tout=[*kinds, dtypes.int64], name=name or "PyFunc")


def _add_check(check: Callable[[], None]) -> None:
    """Add an op that calls `check` once the side effects before it have happened."""

    def flat(_: list[Tensor]) -> list[Tensor]:
        check()
        return []

    with recording_to():
        _add(_Callback(flat, False), [], [], "PyFuncClosureCheck")


not_differentiable(callbacks.STATELESS_OP)


@rule(callbacks.STATEFUL_OP, inputs=True, outputs=True, zeros=False)
def _gradient(op: Record, *grads: Any) -> Any:
    callback: Any = callbacks.registry[op.get_attr("token")]
    if not callback.differentiable:
        return ()
    callback.keeps_tapes = True
    wanted = [at for at, want in enumerate(op.wanted) if want]
    seeded = [at for at, grad in enumerate(grads) if grad is not None]
    values = [op.outputs[-1], *(grads[at] for at in seeded), *op.inputs]
    fn = functools.partial(callback.gradients, wanted, seeded)
    if local.graph is None:
        found = fn(values)
    else:
        found = _add(_Callback(fn, True), values, [op.input_dtype(at) for at in wanted], "PyFuncGrad")
    for at, grad in zip(wanted, found):
        grad.set_shape(op.input_dims(at))
    return [*map(dict(zip(wanted, found)).get, range(len(op.inputs)))]


def _results(returned: Any, count: int, single: bool = False) -> list[Any]:
    if isinstance(returned, (list, tuple)) and not (single and len(returned) != 1):
        results = list(returned)
    else:
        results = [] if returned is None else [returned]
    if len(results) != count and count:
        raise ValueError(f"`Tout` lists {count} results, but the function returned {len(results)}.")
    return results[:count]


def _wrapped(
    call: Callable[[list[Any], list[TypeSpec], bool], list[Tensor]],
    inp: Any,
    kinds: Any,
    name: str | None,
    differentiable: bool,
    stateful: bool = True,
) -> Any:
    if not isinstance(inp, (list, tuple, Tensor)):
        raise TypeError(f"`inp` must be a list of tensors, but got {inp!r}.")
    single = not isinstance(kinds, (list, tuple))
    specs = [x if isinstance(x, TypeSpec) else TensorSpec(None, x) for x in ([kinds] if single else kinds)]
    values = [x if isinstance(x, nest.CompositeTensor) else convert_to_tensor(x) for x in inp]
    template = [x if isinstance(x, nest.CompositeTensor) else None for x in values]
    inputs = [*map(convert_to_tensor, nest.flatten(values, expand_composites=True))]
    is_flat = all(x is None for x in template)

    def flat(tensors: list[Tensor]) -> list[Tensor]:
        given = tensors if is_flat else nest.pack_sequence_as(template, tensors, expand_composites=True)
        return call(given, specs, single)

    parts = dense_specs(specs)
    if local.graph is None:
        outputs = _as_op(flat, inputs)
    else:
        closure = None
        if differentiable and any(part.dtype._differentiable for part in parts):
            closure = Closure(call.__name__, _add_check)
            closure.announce()
        callback = _Callback(flat, differentiable, closure)
        outputs = _add(callback, inputs, [part.dtype for part in parts], name, stateful)
        if not specs:
            return outputs[0].op
    for tensor, part in zip(outputs, parts):
        tensor.set_shape(part.shape)
    remaining = iter(outputs)
    results = [from_dense(spec, remaining) for spec in specs]
    return results[0] if single else results or None


def _decorator(wrapper: Callable[..., Any], func: Any, kinds: Any, **options: Any) -> Any:
    if kinds is None:
        raise TypeError("`Tout` is needed: the dtype of the result, or a list of them.")
    if func is None:
        return lambda func: _decorator(wrapper, func, kinds, **options)

    @functools.wraps(func)
    def decorated(*args: Any) -> Any:
        return wrapper(func, list(args), kinds, **options)

    return decorated


def py_function(
    func: Callable[..., Any] | None = None, inp: Any = None, Tout: Any = None, name: str | None = None
) -> Any:
    """`func(*inp)` on eager tensors, as a differentiable op that gives `Tout`. Without `inp`, a decorator."""
    if inp is None or Tout is None:
        return _decorator(py_function, func, Tout, name=name)
    if not callable(func):
        raise ValueError(f"`func` must be callable, but got {func!r}.")

    def call(values: list[Any], specs: list[TypeSpec], single: bool) -> list[Tensor]:
        returned = func(*values)
        results = [returned] if single else _results(returned, len(specs))
        return [convert_to_tensor(x) for pair in zip(specs, results) for x in dense_values(*pair)]

    call.__name__ = getattr(func, "__name__", type(func).__name__)
    return _wrapped(call, inp, Tout, name, differentiable=True)


def _from_numpy(value: Any, dtype: dtypes.DType) -> Tensor:
    tensor = (
        convert_to_tensor(value)
        if dtype is dtypes.string
        else literals.from_numpy(literals.as_array(value), None)
    )
    if tensor.dtype is not dtype:
        raise TypeError(f"`Tout` says {dtype.name}, but the function returned {tensor.dtype.name}.")
    return tensor


def numpy_function(
    func: Callable[..., Any] | None = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`func(*inp)` on NumPy arrays, as an op without a gradient. Unless `stateful`, it may be skipped."""
    if inp is None or Tout is None:
        return _decorator(numpy_function, func, Tout, stateful=stateful, name=name)
    if not callable(func):
        raise ValueError(f"`func` must be callable, but got {func!r}.")
    if local.graph is None:  # call it directly: errors are not wrapped, and dtypes are not checked
        with recording_to():
            returned = func(*(convert_to_tensor(value).numpy() for value in inp))
        results = [None if x is None else convert_to_tensor(x) for x in nest.flatten(returned)]
        return results[0] if len(results) == 1 else results

    def call(values: list[Any], specs: list[Any], single: bool) -> list[Tensor]:
        results = _results(func(*[value.numpy() for value in values]), len(specs), single)
        return [_from_numpy(result, spec.dtype) for result, spec in zip(results, specs)]

    return _wrapped(call, inp, Tout, name, False, stateful)
