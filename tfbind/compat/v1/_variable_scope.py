"""`variable_scope` and `get_variable`: variables that are shared by name."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.scopes import get_current_name_scope, init_scope, name_scope
from tfbind._runtime.blocks import block
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._variables.variable import VariableAggregation, VariableSynchronization
from tfbind.compat.v1._graphs import add_to_collection
from tfbind.compat.v1._scope_store import AUTO_REUSE, VariableScope, current_store, get_variable_scope
from tfbind.compat.v1._variables import Variable


def _within(scope: VariableScope, name: str) -> str:
    return f"{scope.name}/{name}" if scope.name else name


def _chained(inner: Any, outer: Any) -> Any:
    """The getter of an inner scope is handed one that goes through the outer scope's."""
    if inner is None or outer is None or inner is outer:
        return inner or outer
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


@block
def variable_scope(
    name_or_scope: Any,
    default_name: str | None = None,
    values: Any = None,  # noqa: ARG001
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:
    """A scope for `get_variable`, within the current one; or a VariableScope entered again.

    Without a name it takes `default_name`, made unique. `reuse` is True to find existing variables, or
    AUTO_REUSE to make those that are missing. What is not given is inherited.

    Args:
        name_or_scope: A name, or a scope from an earlier `with`.
        default_name: The name if that is None.
        values, caching_device: Ignored hints.
        initializer, regularizer, constraint, dtype, use_resource: The defaults of `get_variable`
            inside.
        partitioner: Must be None.
        custom_getter: A function `(getter, name, **kwargs)` around each `get_variable`.
        reuse: True, AUTO_REUSE, or None to inherit.
        auxiliary_name_scope: Whether it opens a name scope too.

    Example:
        >>> with tf.Graph().as_default(), tf.compat.v1.variable_scope("layer"):
        ...     print(tf.compat.v1.get_variable("w", [2]).name)
        layer/w:0
    """
    if not isinstance(default_name if name_or_scope is None else name_or_scope, (str, VariableScope)):
        raise TypeError(
            f"A variable scope needs a name, a scope or a `default_name`, but got {name_or_scope!r}."
        )
    if not isinstance(auxiliary_name_scope, bool):
        raise TypeError(f"`auxiliary_name_scope` must be True or False, but got {auxiliary_name_scope!r}.")
    if reuse not in (None, False, True, AUTO_REUSE):
        raise ValueError(f"`reuse` must be True, False, None or AUTO_REUSE, but got {reuse!r}.")
    if reuse and name_or_scope is None:
        raise ValueError("A scope that is named by `default_name` is new, so it has nothing to reuse.")
    store = current_store()
    outer, again = store.scope, isinstance(name_or_scope, VariableScope)
    scope = copy.copy(name_or_scope if again else outer)
    if again:
        label = scope.name.rpartition("/")[2]
    elif name_or_scope is None:
        label = str(default_name)
        names = (_within(outer, f"{label}_{count}" if count else label) for count in itertools.count())
        scope.name = next(name for name in names if name not in store.opened)
    else:
        label, scope.name = name_or_scope, _within(outer, name_or_scope)
    given = dict(initializer=initializer, regularizer=regularizer, caching_device=caching_device, dtype=dtype)
    given.update(use_resource=use_resource, constraint=constraint, reuse=reuse or None)
    vars(scope).update({field: value for field, value in given.items() if value is not None})
    scope.custom_getter = _chained(custom_getter, scope.custom_getter)
    scope.set_partitioner(partitioner)

    with name_scope(label) if auxiliary_name_scope and label else contextlib.nullcontext():
        if not again:
            prefix = get_current_name_scope()
            scope.original_name_scope = prefix and prefix + "/"
        before = set(store.opened) if again else None
        store.opened.add(scope.name)
        store.scope = scope
        try:
            yield scope
        finally:
            store.scope = outer
            # Entering a scope a second time gives its subscopes the same default names as the first time.
            inside = scope.name + "/"
            store.opened = (
                {name for name in store.opened if not name.startswith(inside)} if before is None else before
            )


def no_regularizer(_: Any) -> None:
    """A regularizer that adds no loss, for a variable in a scope that has one."""


class _EagerLoss:
    """The regularization loss of an eager variable, which is computed whenever it is used."""

    def __init__(self, regularizer: Any, variable: Any) -> None:
        self._loss, self.name = functools.partial(regularizer, variable), variable.name

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Any:
        return convert_to_tensor(self._loss(), dtype)


def _existing(variable: Any, name: str, shape: TensorShape, dtype: dtypes.DType) -> Any:
    if not shape.is_compatible_with(variable.shape):
        raise ValueError(
            f"The variable {name} has the shape {variable.shape}, so it cannot be shared as {shape}."
        )
    if dtype is not variable.dtype.base_dtype:
        raise ValueError(
            f"The variable {name} is {variable.dtype.name}, so it cannot be shared as {dtype.name}."
        )
    return variable


def _initial_value(name: str, initializer: Any, shape: TensorShape, dtype: dtypes.DType) -> Callable[[], Any]:
    from tfbind.compat.v1 import initializers

    if initializer is None:
        if not (dtype.is_floating or dtype.is_integer or dtype.is_bool or dtype is dtypes.string):
            raise ValueError(
                f"The variable {name} needs an initializer, since {dtype.name} has no default one."
            )
        initializer = initializers.glorot_uniform if dtype.is_floating else initializers.zeros
    initializer = initializer() if isinstance(initializer, type) else initializer
    parameters = inspect.signature(initializer).parameters
    if shape.is_fully_defined():
        extra = {"partition_info": None} if "partition_info" in parameters else {}
        return lambda: initializer(shape.as_list(), dtype=dtype, **extra)
    if any(
        item.default is item.empty and item.kind is item.POSITIONAL_OR_KEYWORD for item in parameters.values()
    ):
        raise ValueError(f"The shape of the new variable {name} must be fully known, but is {shape}.")
    return initializer


def _get(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    partitioner: Any = None,
    **options: Any,
) -> Any:
    """Find or make the variable of this full name. Eager variables are not kept, so they are always new."""
    if partitioner is not None:
        raise ValueError("`partitioner` is not supported: a variable is never split into parts.")
    is_value = initializer is not None and not callable(initializer)
    if is_value and shape is not None:
        raise ValueError(f"The initializer of {name} is a value, which has its own shape. Leave out `shape`.")
    shape, dtype = TensorShape(shape), dtypes.as_dtype(dtype).base_dtype
    store = current_store()
    is_kept = local.graph is not None or store.keeper is not None
    known = store.keeper if store.keeper is not None else store.variables if is_kept else {}
    if name in known:
        if not reuse:
            raise ValueError(
                f"The variable {name} already exists. To share it, set reuse=True or AUTO_REUSE."
            )
        return _existing(known[name], name, shape, dtype)
    if reuse and reuse is not AUTO_REUSE and is_kept:
        raise ValueError(
            f"The variable {name} does not exist, so it cannot be reused. AUTO_REUSE would make it."
        )
    value = initializer if is_value else _initial_value(name, initializer, shape, dtype)
    traced = local.graph
    with init_scope(), name_scope(""):
        variable = known[name] = Variable(value, name=name, dtype=None if is_value else dtype, **options)
        if regularizer is not None:
            with name_scope(f"{name}/Regularizer/"):
                loss = regularizer(variable)
            if loss is not None:
                loss = _EagerLoss(regularizer, variable) if local.graph is None else loss
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    if hasattr(traced, "_collect"):  # the graph of `wrap_function`
        traced._collect(variable)
    return variable


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Variable:
    """A new variable of this name in the variable scope or, if the scope reuses, the existing one.

    The default initializer is Glorot-uniform for floats and zeros otherwise. It may also be a value.

    Args:
        name: Its name within the scope.
        shape, dtype: Those of a new variable, which an existing one must have.
        initializer: A function of the shape and dtype, or a value.
        regularizer: A function of the variable, whose result joins the regularization losses.
        collections: The graph's collections for it, by default the global variables.
        caching_device: An ignored hint.
        partitioner: Must be None.
        use_resource: With False, it is a ref variable.
        custom_getter: A function `(getter, name, **kwargs)` that makes it instead.
        trainable, validate_shape, constraint, synchronization, aggregation: As for `Variable`.

    Example:
        >>> v1 = tf.compat.v1
        >>> with tf.Graph().as_default(), v1.variable_scope("layer", reuse=v1.AUTO_REUSE):
        ...     print(v1.get_variable("w", [2]) is v1.get_variable("w"))
        True
    """
    if dtype is not None and initializer is not None and not callable(initializer):
        initializer = convert_to_tensor(initializer)
        if initializer.dtype is not dtypes.as_dtype(dtype).base_dtype:
            raise ValueError(
                f"The initializer of {name} is {initializer.dtype.name}, but `dtype` is {dtype}."
            )
    scope = get_variable_scope()
    inherited = dict(dtype=dtype, initializer=initializer, regularizer=regularizer, constraint=constraint)
    inherited.update(caching_device=caching_device, use_resource=use_resource, custom_getter=custom_getter)
    options = {field: getattr(scope, field) if value is None else value for field, value in inherited.items()}
    if trainable is None:
        trainable = synchronization is not VariableSynchronization.ON_READ
    options.update(shape=shape, reuse=scope.reuse, trainable=trainable, collections=collections)
    options.update(partitioner=partitioner, validate_shape=validate_shape)
    options.update(synchronization=synchronization, aggregation=aggregation, name=_within(scope, name))
    getter = options.pop("custom_getter")
    if getter is not None and not callable(getter):
        raise ValueError(f"`custom_getter` must be a function, but got {getter!r}.")
    return _get(**options) if getter is None else getter(_get, **options)


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,  # noqa: ARG001
    collections: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Variable:
    """`get_variable` for a local variable, which is never trainable."""
    keys = [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    return get_variable(name, shape, dtype, initializer, regularizer, False, keys, *args, **kwargs)


__all__ = [
    "AUTO_REUSE",
    "VariableScope",
    "get_local_variable",
    "get_variable",
    "get_variable_scope",
    "no_regularizer",
    "variable_scope",
]
