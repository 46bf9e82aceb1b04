"""`function`: a Python callable that is traced once per signature and then runs as a graph."""

from __future__ import annotations

import contextlib
import functools
import inspect
import time
import weakref
from collections.abc import Callable, Sequence
from types import LambdaType, MethodType
from typing import Any, Generic, NamedTuple, TypeVar, overload

from tfbind._dispatch.gate import layouts
from tfbind._graph.scopes import outside_functions
from tfbind._replay.keys import PLAIN, Held
from tfbind._runtime import context, seeds, switches
from tfbind._runtime.locks import Lock
from tfbind._runtime.state import local, surviving_interrupts
from tfbind._tracing.arguments import Parameters, split, substitute
from tfbind._tracing.autograph.conversion import HOSTED, converted
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.function_type import FunctionType, of_function
from tfbind._tracing.implementations import selecting
from tfbind._tracing.object_keys import Reads
from tfbind._tracing.retracing import RetraceWatch, retrace_cause
from tfbind._tracing.trace import XLA_ATTRS, Traced
from tfbind._tracing.trace_table import Trace, TraceTable
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._tracing.variable_arguments import AnyVariable, StandIns, kind_of, takes_stand_ins
from tfbind._values import nest
from tfbind._values.layout import SHIFT
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables import deferred
from tfbind._variables.variable import Variable

T = TypeVar("T")
_CACHED_CALLS = 1024


class _Call(NamedTuple):
    """Bound arguments, split. With the specs of its parts, `skeleton` holds all that a trace depends on."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    skeleton: Any
    parts: list[Any]
    variables: list[Any]  # those that are fed, where the skeleton has only their kind


def _behind(parts: Sequence[Any]) -> frozenset[Any]:
    """What the handles among the arguments stand for. A trace relies on it, but no spec or layout tells."""
    handles = ((at, x._handle_data) for at, x in enumerate(parts) if isinstance(x, Tensor))
    return frozenset((at, data.dtype, data.shape._dims) for at, data in handles if data is not None)


def _kind(part: Any) -> Any:
    """All that decides which traces serve a part."""
    if type(part) is EagerTensor and part._handle_data is None:
        return part._key >> SHIFT or type_spec_from_value(part)
    return type_spec_from_value(part), _behind([part])


def _is_captured(call: _Call, entry: Trace) -> bool:
    """Whether the trace also reaches a variable of the call by itself. A tape inside would see two."""
    return not entry.captured.isdisjoint([variable.handle._key for variable in call.variables])


def _are_alike(first: Trace, later: Trace) -> bool:
    """Whether the second trace does all that the first does. It then serves both, so that no draw repeats."""
    functions = [entry.concrete._traced.function for entry in (first, later)]
    one, other = ([step.op.type for callee in x.with_callees() for step in callee.steps] for x in functions)
    return functions[0].has_streams and one == other


def _put(cache: dict[Any, Any], key: Any, value: Any) -> None:
    if len(cache) >= _CACHED_CALLS:
        cache.clear()
    cache[key] = value


class Function(Generic[T]):
    """What `function` returns. To a type checker, a call gives what the Python function does."""

    def __init__(self, python_function: Callable[..., T], **options: Any) -> None:
        functools.update_wrapper(self, python_function, updated=())
        own = getattr(python_function, "__dict__", {})  # as a decorator keeps them: a module's variables, say
        vars(self).update(
            {name: x for name, x in own.items() if name[0] != "_" and not hasattr(Function, name)}
        )
        self._fn = python_function
        self._name: str = getattr(python_function, "__name__", "function")
        self._options = options
        self._owner: Any = None  # a weak reference to the instance, for a method
        self._methods: dict[int, Function[T]] = {}
        self._lock = Lock()
        self._traces, self._reads, self._salts = TraceTable(), Reads(), seeds.Salts()
        self._watch = RetraceWatch.of(python_function)
        self._count_call = self._watch.count_call
        # By the layouts of a call that has only tensors: when the entry holds, and what runs the call.
        self._direct: dict[Any, tuple[Any, ...]] = {}
        self._feeds_variables: bool | None = None
        self._bakes_seed = False
        self._tracing_count = 0

    @property
    def python_function(self) -> Callable[..., T]:
        """The callable that is traced."""
        return self._fn if self._owner is None else MethodType(self._fn, self._owner())

    @property
    def input_signature(self) -> tuple[Any, ...] | None:
        """The specs that every call must fit, if they were given."""
        return self._options["input_signature"]

    @property
    def function_type(self) -> FunctionType:
        """The parameters, with the types that `input_signature` gives them."""
        return of_function(self._parameters.signature, self.input_signature)

    @functools.cached_property
    def _parameters(self) -> Parameters:
        return Parameters(self.python_function)

    def __get__(self, instance: Any, owner: Any = None) -> Function[T]:
        if instance is None:
            return self
        methods, key = self._methods, id(instance)
        method = methods.get(key)
        if method is None:
            method = Function(self._fn, **self._options)
            method._owner = weakref.ref(instance, lambda _: methods.pop(key, None))
            method = methods.setdefault(key, method)
        bound = object.__new__(_Method)
        bound.__dict__, bound.__self__ = method.__dict__, instance
        return bound

    def __call__(self, /, *args: Any, **kwargs: Any) -> T:
        self._count_call()
        kinds = None if kwargs or local.graph is not None or local.recorders else layouts(args)
        if (found := self._direct.get(kinds)) is not None:
            when, defaults, run, pack = found
            is_current = when == (switches.epoch, local.device, local.distribution) and not deferred.waiting
            if is_current and defaults is getattr(self._fn, "__defaults__", None):
                return pack(run(args))
        if switches.eager:
            switches.missed(self._name, "`run_functions_eagerly` is on")
            return self.python_function(*args, **kwargs)
        call = self._split(*self._bound(args, kwargs))
        parts = call.parts
        key = call.skeleton, *map(_kind, parts)
        entry = self._traces.by_call.get(key) if switches.shortcuts else None
        if entry is None or (call.variables and _is_captured(call, entry)):
            if any(isinstance(part, TypeSpec) for part in parts):
                raise TypeError(f"{self._name} was called with a spec. Pass specs to get_concrete_function.")
            call, entry = self._locked(self._first_call, key, call)
        elif kinds is not None and self._is_direct(call, args) and (run := entry.concrete._direct(args)):
            when = switches.epoch, local.device, local.distribution
            _put(
                self._direct,
                kinds,
                (when, getattr(self._fn, "__defaults__", None), run, entry.concrete._pack),
            )
        if not call.variables:
            return entry.concrete._call_parts(call.parts)
        for recorder in local.recorders:
            for at in entry.read:
                recorder._variable_read(call.variables[at])
        return entry.concrete._call_parts(call.parts, [variable.handle for variable in call.variables])

    def _is_direct(self, call: _Call, args: tuple[Any, ...]) -> bool:
        """Whether the layouts of the given tensors are all that can differ in the next such call."""
        rest = call.args[len(args) :]
        has_defaults = type(self._fn) is LambdaType and {*PLAIN, float}.issuperset(map(type, rest))
        return (
            (has_defaults or not rest) and not call.kwargs and all(x.dtype._numpy is not None for x in args)
        )

    def _locked(self, work: Callable[..., Any], *args: Any) -> Any:
        context.refuse_functions_after_fork("A traced function")
        return self._lock.run(work, *args)

    def _split(self, args: tuple[Any, ...], kwargs: dict[str, Any], feeds_variables: bool = True) -> _Call:
        parts: list[Any] = []
        variables: list[Any] = []
        places: dict[int, int] = {}

        def key(value: Any) -> Any:
            if feeds_variables and isinstance(value, Variable):
                if self._feeds_variables is None:
                    self._feeds_variables = takes_stand_ins(self._fn)
                if self._feeds_variables and (kind := kind_of(value, variables, places)):
                    return kind
            return self._reads.key(value)

        skeleton = split((args, kwargs) if kwargs else (args,), parts, key)
        return _Call(args, kwargs, (skeleton, self._context()), parts, variables)

    def _context(self) -> Any:
        """What a trace depends on besides arguments: its sessions' graph, its strategy, XLA, a seed."""
        inner = local.graph
        place: Any = local.distribution
        if graph := inner and outside_functions(inner):
            place = Held(graph)
        elif place is not None and place.replicas == 1:
            place = None
        if getattr(inner, "compiled", False):
            place = place, "XLA"
        return (place, inner.seed if inner else seeds.global_seed) if self._bakes_seed else place

    def _first_call(self, key: Any, call: _Call) -> tuple[_Call, Trace]:
        """The call, perhaps split anew, and its trace. Later calls find theirs by `key`."""
        count, start = self._tracing_count, time.monotonic_ns()
        found, first, later = self._find(call, exact=False)
        if found is call:
            _put(self._traces.by_call, key, later)
        if self._tracing_count > count:
            known = self._traces.concrete_functions(2) if count else []
            cause = retrace_cause([x.structured_input_signature for x in known], self._parameters.name)
            for observer in switches.observers:
                observer.traced(self._name, cause if count or self._watch.has_traced else None, start)
            if str(getattr(self._fn, "__module__", "")).partition(".")[0] not in {"tfbind", *HOSTED}:
                self._watch.note_trace(self._name, cause)
        return found, first

    def _bound(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args, kwargs = self._parameters.bind(args, kwargs)
        signature = self._options["input_signature"]
        return (args, kwargs) if signature is None else self._parameters.fit((signature, {}), args, kwargs)

    def _find(self, call: _Call, exact: bool) -> tuple[_Call, Trace, Trace]:
        """The call, perhaps split anew, its trace, and that of later calls, which makes no variable."""
        specs = [type_spec_from_value(part) for part in call.parts]
        fixed = [spec for spec in nest.flatten(self.input_signature) if spec is not None]
        specs[: len(fixed)] = fixed
        behind = _behind(call.parts)
        first = later = self._traces.find(call.skeleton, specs, behind, exact)
        if first is None or later is None:
            if self._options["reduce_retracing"]:
                specs = self._traces.widened(call.skeleton, specs, behind)
            first = later = self._trace(specs, call)
            call = self._split(call.args, call.kwargs, not exact)  # with what the trace has read
            if first.concrete.graph.created_variables:
                later = self._trace(specs, call)
                call = self._split(call.args, call.kwargs, not exact)
                first = later if _are_alike(first, later) else first
            if not _is_captured(call, later):
                self._traces.add(call.skeleton, later._replace(specs=specs, behind=behind))
                self._direct.clear()
        if _is_captured(call, later):
            self._feeds_variables = False
            return self._find(self._split(call.args, call.kwargs), exact)
        return call, first, later

    def _trace(self, specs: list[TypeSpec], call: _Call) -> Trace:
        """A trace for any variables like those of the call, if there is one."""
        stand_ins, traced = StandIns(call.variables), None
        try:
            traced, signature = self._run_python(specs, call, stand_ins.replaced)
        except Exception:
            if not call.variables:
                raise
        finally:
            is_general = stand_ins.end(traced) if call.variables else True
        self._feeds_variables = self._feeds_variables if is_general else False
        if traced is None or stand_ins.are_captured:  # it needs the variables themselves
            self._tracing_count += traced is not None and traced.graph.created_variables
            return self._trace(specs, self._split(call.args, call.kwargs))
        self._tracing_count += 1
        self._bakes_seed |= traced.graph._streams.is_baked
        if is_general and call.variables:
            kinds = {id(variable): AnyVariable(variable.shape, variable.dtype) for variable in call.variables}
            signature = nest.map_structure(lambda value: kinds.get(id(value), value), signature)
        concrete = ConcreteFunction(traced, signature, self._parameters, self._salts, self._reads)
        return Trace(
            concrete, captured=frozenset(x._key for x in traced.captured_inputs), read=stand_ins.read
        )

    @surviving_interrupts
    def _run_python(
        self, specs: list[TypeSpec], call: _Call, for_object: Callable[[Any], Any]
    ) -> tuple[Traced, Any]:
        """The trace, and the arguments with specs in the places of their parts."""
        options, args, kwargs = self._options, call.args, call.kwargs
        graph = TracedGraph(self._name)
        graph.stand_alone()
        graph.may_create_variables = not self._tracing_count
        graph.autograph = options["autograph"]
        graph.compiled |= bool(options["jit_compile"])
        remaining, named, objects = iter(zip(specs, call.parts)), [], []

        def symbolic(name: str, value: Any) -> Any:
            def argument() -> Any:
                spec, part = next(remaining)
                made = graph.argument(spec, name, part)
                unnamed = type(spec) is TensorSpec and spec.name is None
                named.append(TensorSpec.from_spec(spec, made.op.name) if unnamed else spec)
                return made

            return substitute(value, argument, lambda other: objects.append(other) or for_object(other))  # type: ignore[func-returns-value]

        with graph.building():
            positional = [symbolic(self._parameters.name(at), value) for at, value in enumerate(args)]
            keywords = {name: symbolic(name, kwargs[name]) for name in sorted(kwargs)}
            fn = converted(self.python_function, True) if options["autograph"] else self.python_function
            with self._reads.noting(objects) if objects else contextlib.nullcontext():
                result = fn(*positional, **{name: keywords[name] for name in kwargs})
        traced = Traced(graph, result, XLA_ATTRS if options["jit_compile"] else {})
        return traced, substitute((args, kwargs), iter(named).__next__, lambda other: other)

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, in which specs may stand for tensors."""
        if not args and not kwargs:
            args = self.input_signature or ()
        call = self._split(*self._bound(args, kwargs), feeds_variables=False)
        return self._locked(self._find, call, True)[2].concrete

    def _decorate(self, decorator: Callable[[Any], Any]) -> None:
        """Put a decorator around the Python function, before the first trace."""
        if self._tracing_count:
            raise ValueError(f"{self._name} has been traced already, so it cannot be decorated.")
        self._fn = decorator(self._fn)

    def _concrete_functions(self) -> list[ConcreteFunction]:
        """The traces, oldest first."""
        return self._traces.concrete_functions()

    def experimental_get_tracing_count(self) -> int:
        """How often the Python function has been traced."""
        return self._tracing_count

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """The signature of each trace, as text."""
        return "\n\n".join(found.pretty_printed_signature(verbose) for found in self._concrete_functions())

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Function, **self._options), (self.python_function,)


class _Method(Function[T]):
    """An instance's own Function, whose state it shares, while it keeps the instance alive."""

    __slots__ = ("__self__",)
    __self__: Any

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.python_function)

    def __get__(self, instance: Any, owner: Any = None) -> Function[T]:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and other.__dict__ is self.__dict__

    def __hash__(self) -> int:
        return id(self.__dict__)


@overload
def function(
    func: Callable[..., T],
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: Any = None,
) -> Function[T]: ...
@overload
def function(
    func: None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: Any = None,
) -> Callable[[Callable[..., T]], Function[T]]: ...
def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: Any = None,
) -> Any:
    """Make `func` run as a graph, traced once for each combination of dtypes, shapes and other values.

    Args:
        func: The Python function. Without it, the result is a decorator.
        input_signature: A spec for each of the first arguments, which then share one trace.
        autograph: Whether `if`, `while` and `for` on tensors become ops.
        jit_compile: Whether XLA compiles the graph.
        reduce_retracing: Whether a new shape widens an earlier trace instead of adding one.
        experimental_attributes: `api_implements` and `api_preferred_device`, for functions that stand
            for each other.
        experimental_relax_shapes, experimental_compile: Older names of `reduce_retracing` and
            `jit_compile`.
        experimental_implements, experimental_autograph_options, experimental_follow_type_hints: Must be
            None.

    Example:
        >>> double = tf.function(lambda x: x * 2, [tf.TensorSpec([None], tf.int32)])
        >>> double([1, 2, 3]).numpy().tolist()
        [2, 4, 6]
    """
    refused = {
        "experimental_implements": experimental_implements,
        "experimental_autograph_options": experimental_autograph_options,
        "experimental_follow_type_hints": experimental_follow_type_hints,
    }
    for name, value in refused.items():
        if value:
            raise ValueError(f"`{name}` is not supported.")
    if input_signature is not None:
        if not isinstance(input_signature, (list, tuple)) or not all(
            isinstance(spec, TypeSpec) for spec in nest.flatten(input_signature)
        ):
            raise TypeError(
                f"`input_signature` must be a list of nests of specs, but got {input_signature!r}."
            )
        input_signature = tuple(input_signature)

    def decorate(fn: Callable[..., T]) -> Function[T]:
        if not callable(fn):
            raise TypeError(f"`function` needs a callable, but got {fn!r}.")
        return Function(
            selecting(fn, experimental_attributes) if experimental_attributes else fn,
            input_signature=input_signature,
            autograph=autograph,
            jit_compile=experimental_compile if jit_compile is None else jit_compile,
            reduce_retracing=reduce_retracing or experimental_relax_shapes,
        )

    return decorate if func is None else decorate(func)
