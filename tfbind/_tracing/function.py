"""`function`: a Python callable that is traced once per signature and then runs as a graph."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, Generic, NamedTuple, TypeVar, overload

from tfbind._graph.scopes import outside_functions
from tfbind._runtime import context, switches
from tfbind._runtime.locks import Lock
from tfbind._runtime.state import local, surviving_interrupts
from tfbind._tracing.arguments import Held, Parameters, split, substitute
from tfbind._tracing.autograph.conversion import converted
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.function_type import FunctionType, of_function
from tfbind._tracing.trace import XLA_ATTRS, Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest
from tfbind._values.layout import SHIFT
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables import deferred

T = TypeVar("T")
_MAX_TRACES = 256
_MAX_SHORTCUTS = 1024


class _Trace(NamedTuple):
    skeleton: Any
    specs: list[TypeSpec]
    behind: frozenset[Any]
    concrete: ConcreteFunction
    watchers: list[Any]  # weak references that drop the trace when an object among its arguments dies


def _covers(wide: Sequence[TypeSpec], narrow: Sequence[TypeSpec]) -> bool:
    return all(spec.is_subtype_of(other) for spec, other in zip(narrow, wide))


def _behind(parts: Sequence[Any]) -> frozenset[Any]:
    """What the handles among the arguments stand for. A trace relies on it, but no spec or layout tells."""
    handles = ((at, x._handle_data) for at, x in enumerate(parts) if isinstance(x, Tensor))
    return frozenset((at, data.dtype, data.shape._dims) for at, data in handles if data is not None)


class Function(Generic[T]):
    """What `function` returns. To a type checker, a call gives what the Python function does."""

    def __init__(self, python_function: Callable[..., T], **options: Any) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self._fn = python_function
        self._name: str = getattr(python_function, "__name__", "function")
        self._options = options
        self._owner: Any = None  # a weak reference to the instance, for a method
        self._methods: dict[int, Function[T]] = {}
        self._lock = Lock()
        self._traces: list[_Trace] = []
        # From the layouts of a call's tensors, with its skeleton unless it has only tensors, to its trace.
        self._shortcuts: dict[Any, ConcreteFunction] = {}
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
        if switches.eager:
            return self.python_function(*args, **kwargs)
        layouts: tuple[int, ...] | None = None
        if not kwargs and local.graph is None and local.distribution is None:
            keys: tuple[int, ...] = ()
            layouts = ()
            for x in args:  # a comprehension would be one more call, which a small function feels
                keys += (key := x._key if type(x) is EagerTensor else 0,)
                layouts += (key >> SHIFT,)
            concrete = self._shortcuts.get(layouts)
            if concrete is not None:
                if concrete._route is None or local.recorders or deferred.waiting:
                    return concrete._call_parts(args)
                return concrete._pack(concrete._route.run(keys, args))
        args, kwargs = self._bound(args, kwargs)
        parts: list[Any] = []
        skeleton = split((args, kwargs) if kwargs else (args,), parts), self._context()
        key = (
            skeleton,
            *[type(x) is EagerTensor and x._key >> SHIFT or type_spec_from_value(x) for x in parts],
        )
        concrete = self._shortcuts.get(key)
        if concrete is None and (behind := _behind(parts)):
            key, layouts = (*key, behind), None
            concrete = self._shortcuts.get(key)
        if concrete is None:
            if any(isinstance(part, TypeSpec) for part in parts):
                raise TypeError(f"{self._name} was called with a spec. Pass specs to get_concrete_function.")
            has_layouts = layouts is not None and all(layouts) and len(layouts) == len(parts)
            shortcuts = (key, layouts) if has_layouts else (key,)
            concrete = self._locked(self._first_call, shortcuts, skeleton, parts, args, kwargs)
        return concrete._call_parts(parts)

    def _locked(self, work: Callable[..., Any], *args: Any) -> Any:
        context.refuse_after_fork("A traced function")
        return self._lock.run(work, *args)

    def _first_call(
        self, shortcuts: Sequence[Any], skeleton: Any, parts: list[Any], args: Any, kwargs: Any
    ) -> ConcreteFunction:
        """The trace for a call. Later ones find theirs by `shortcuts`."""
        first, later = self._find(skeleton, parts, args, kwargs, exact=False)
        if len(self._shortcuts) >= _MAX_SHORTCUTS:
            self._shortcuts.clear()
        self._shortcuts.update(dict.fromkeys(shortcuts, later))
        return first

    def _context(self) -> Any:
        """What a trace depends on besides arguments: its sessions' graph, or its place in a strategy."""
        graph = outside_functions(local.graph)
        if graph is None and local.distribution is not None and local.distribution.replicas > 1:
            return local.distribution
        return graph and Held(graph)

    def _bound(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args, kwargs = self._parameters.bind(args, kwargs)
        signature = self._options["input_signature"]
        return (args, kwargs) if signature is None else self._parameters.fit((signature, {}), args, kwargs)

    def _find(
        self, skeleton: Any, parts: list[Any], args: Any, kwargs: Any, exact: bool
    ) -> tuple[ConcreteFunction, ConcreteFunction]:
        """The traces for this call and for later ones. They differ if this call makes variables."""
        specs = [type_spec_from_value(part) for part in parts]
        fixed = [spec for spec in nest.flatten(self.input_signature) if spec is not None]
        specs[: len(fixed)] = fixed
        behind = _behind(parts)
        alike = [entry for entry in self._traces if entry.skeleton == skeleton and entry.behind <= behind]
        best = None
        for entry in alike:
            fits = entry.specs == specs if exact else _covers(entry.specs, specs)
            if fits and (best is None or _covers(best.specs, entry.specs)):
                best = entry
        if best is not None:
            return best.concrete, best.concrete
        for entry in alike if self._options["reduce_retracing"] else ():
            wider = [spec.most_specific_common_supertype([old]) for spec, old in zip(specs, entry.specs)]
            specs = specs if None in wider else list(filter(None, wider))
        first = later = self._trace(specs, parts, args, kwargs)
        if first.graph.created_variables:
            later = self._trace(specs, parts, args, kwargs)
        self._keep(_Trace(skeleton, specs, behind, later, []))
        return first, later

    def _keep(self, entry: _Trace) -> None:
        traces, shortcuts = self._traces, self._shortcuts
        watchers = entry.watchers

        def drop(_: Any) -> None:
            traces[:] = [other for other in traces if other.watchers is not watchers]
            shortcuts.clear()

        for held in nest.flatten(entry.skeleton):
            if isinstance(held, Held) and isinstance(held.get, weakref.ref):
                watchers.append(weakref.ref(held.get(), drop))
        traces[:] = [*traces[1 - _MAX_TRACES :], entry]
        shortcuts.clear()

    @surviving_interrupts
    def _trace(self, specs: list[TypeSpec], parts: list[Any], args: Any, kwargs: Any) -> ConcreteFunction:
        options = self._options
        graph = TracedGraph(self._name)
        graph.may_create_variables = not self._tracing_count
        graph.autograph = options["autograph"]
        graph.compiled = bool(options["jit_compile"])
        remaining, named = iter(zip(specs, parts)), []

        def symbolic(name: str, value: Any) -> Any:
            def argument() -> Any:
                spec, part = next(remaining)
                made = graph.argument(spec, name, part)
                unnamed = type(spec) is TensorSpec and spec.name is None
                named.append(TensorSpec.from_spec(spec, made.op.name) if unnamed else spec)
                return made

            return substitute(value, argument, lambda other: other)

        with graph.building():
            positional = [symbolic(self._parameters.name(at), value) for at, value in enumerate(args)]
            keywords = {name: symbolic(name, kwargs[name]) for name in sorted(kwargs)}
            fn = converted(self.python_function) if options["autograph"] else self.python_function
            result = fn(*positional, **{name: keywords[name] for name in kwargs})
        attrs = XLA_ATTRS if graph.compiled else {}
        signature = substitute((args, kwargs), iter(named).__next__, lambda other: other)
        concrete = ConcreteFunction(Traced(graph, result, attrs), signature, self._parameters)
        self._tracing_count += 1
        return concrete

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, in which specs may stand for tensors."""
        if not args and not kwargs:
            args = self.input_signature or ()
        args, kwargs = self._bound(args, kwargs)
        parts: list[Any] = []
        skeleton = split((args, kwargs) if kwargs else (args,), parts), self._context()
        return self._locked(functools.partial(self._find, exact=True), skeleton, parts, args, kwargs)[1]

    def _concrete_functions(self) -> list[ConcreteFunction]:
        """The traces that are kept, oldest first."""
        return [entry.concrete for entry in self._traces]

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

    `input_signature` fixes the specs of the first arguments, `autograph` converts Python control flow on
    tensors, `jit_compile` compiles with XLA, and `reduce_retracing` leaves sizes that vary unknown.
    """
    refused = {
        "experimental_implements": experimental_implements,
        "experimental_autograph_options": experimental_autograph_options,
        "experimental_attributes": experimental_attributes,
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
            fn,
            input_signature=input_signature,
            autograph=autograph,
            jit_compile=experimental_compile if jit_compile is None else jit_compile,
            reduce_retracing=reduce_retracing or experimental_relax_shapes,
        )

    return decorate if func is None else decorate(func)
