"""Variables as v1 makes, lists, initializes and updates them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._dispatch.slicing import masked
from tfbind._graph.collections import GraphKeys
from tfbind._graph.grouping import group
from tfbind._graph.scopes import executing_eagerly_outside_functions
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import constant
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind._variables import variable as current
from tfbind._variables.creators import Creatable, through_creators
from tfbind._variables.ref_variable import RefVariable
from tfbind._variables.variable import VariableAggregation, VariableSynchronization
from tfbind.compat.v1._graphs import get_collection
from tfbind.compat.v1._modes import resource_variables_enabled
from tfbind.compat.v1._scope_store import get_variable_scope


def _make(
    collections: Any = None, use_resource: Any = None, expected_shape: Any = None, **arguments: Any
) -> Any:
    if not isinstance(collections, (list, tuple, set, type(None))):
        raise ValueError(f"`collections` must be a list, tuple or set of keys, but got {collections!r}.")
    if arguments.get("variable_def") is not None:
        use_resource = arguments["variable_def"].is_resource
    choices = (use_resource, get_variable_scope().use_resource, resource_variables_enabled())
    resource = (
        next(choice for choice in choices if choice is not None) or executing_eagerly_outside_functions()
    )
    variable = object.__new__(current.Variable if resource else RefVariable)
    variable._collections = collections
    variable.__init__(**arguments)  # type: ignore[misc]
    if expected_shape is not None:
        variable.shape.assert_is_compatible_with(expected_shape)
    return variable


class _EitherKind(Creatable):
    """v1's Variable makes, and stands for, both kinds of variable."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Variable:
            return super().__call__(*args, **kwargs)
        bound = cls.__signature__.bind(*args, **kwargs)
        bound.apply_defaults()
        return through_creators(_make, bound.arguments)

    def __instancecheck__(cls, instance: Any) -> bool:
        return (
            isinstance(instance, current.Variable) if cls is Variable else super().__instancecheck__(instance)
        )


class Variable(current.Variable, metaclass=_EitherKind):
    """A variable in `collections`, by default the global ones. With use_resource=False, a ref variable."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if use_resource is False or expected_shape is not None:  # only a subclass gets here
            raise ValueError("A subclass of Variable takes neither use_resource=False nor `expected_shape`.")
        self._collections = collections
        first = (initial_value, trainable, validate_shape, caching_device, name, variable_def, dtype)
        super().__init__(*first, import_scope, constraint, synchronization, aggregation, shape)


def _listing(key: str) -> Callable[..., list[Any]]:
    def variables(scope: str | None = None) -> list[Any]:
        return get_collection(key, scope)

    name = "global_variables" if key == GraphKeys.GLOBAL_VARIABLES else key
    variables.__doc__ = f"""The variables in the collection {key!r} of the default graph.

    Args:
        scope: A pattern with which their names must begin.

    Example:
        >>> with tf.Graph().as_default():
        ...     tf.compat.v1.add_to_collection({key!r}, tf.Variable(0, name="w", trainable=False))
        ...     print(tf.compat.v1.{name}("w")[-1].name)
        w:0
    """
    return variables


global_variables = _listing(GraphKeys.GLOBAL_VARIABLES)
local_variables = _listing(GraphKeys.LOCAL_VARIABLES)
model_variables = _listing(GraphKeys.MODEL_VARIABLES)
trainable_variables = _listing(GraphKeys.TRAINABLE_VARIABLES)
moving_average_variables = _listing(GraphKeys.MOVING_AVERAGE_VARIABLES)


def variables_initializer(var_list: Any, name: str = "init") -> Any:
    """An operation that gives these variables their initial values. None when eager."""
    return group([variable.initializer for variable in var_list if variable._graph is not None], name=name)


def global_variables_initializer() -> Any:
    """An operation that initializes the global variables made so far.

    Example:
        >>> with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        ...     v = tf.Variable(7)
        ...     session.run(tf.compat.v1.global_variables_initializer())
        ...     print(session.run(v))
        7
    """
    return variables_initializer(global_variables())


def local_variables_initializer() -> Any:
    """An operation that initializes the local variables made so far."""
    return variables_initializer(local_variables())


initialize_variables = variables_initializer
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer


def is_variable_initialized(variable: Any) -> Tensor:
    """Whether the variable has a value, as a bool tensor."""
    return variable.is_initialized()


def report_uninitialized_variables(
    var_list: Any = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """A vector with the names of those variables, by default of all, that have no value yet."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    names = constant([variable.name.removesuffix(":0") for variable in variables], dtypes.string)
    if not variables:
        return names
    return masked(names, ~ops.Pack([variable.is_initialized() for variable in variables]), name=name)


def assert_variables_initialized(var_list: Any = None) -> Tensor | None:
    """A tensor that fails with FailedPreconditionError if one of the variables has no value yet."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    if not variables or local.graph is None:
        return None
    with local.graph.control_dependencies([variable.read_value() for variable in variables]):
        return ops.Identity([variable.shape.rank or 0 for variable in variables])


def _is_ref(ref: Any) -> bool:
    if not isinstance(ref, current.Variable) and not getattr(
        getattr(ref, "dtype", None), "_is_ref_dtype", False
    ):
        raise TypeError(f"Only a variable can be updated, but got {ref!r}.")
    return ref.dtype._is_ref_dtype


def assign(
    ref: Any, value: Any, validate_shape: Any = None, use_locking: Any = None, name: str | None = None
) -> Any:
    """Replace the value of a variable. With validate_shape=False, a ref variable takes any shape.

    For a resource variable, `use_locking` is an ignored hint.
    """
    if _is_ref(ref):
        return ops.Assign(ref, value, validate_shape=validate_shape, use_locking=use_locking, name=name)
    return ref.assign(value, name=name)


def assign_add(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """Add to a variable."""
    if _is_ref(ref):
        return ops.AssignAdd(ref, value, use_locking=use_locking, name=name)
    return ref.assign_add(value, name=name)


def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """Subtract from a variable."""
    if _is_ref(ref):
        return ops.AssignSub(ref, value, use_locking=use_locking, name=name)
    return ref.assign_sub(value, name=name)


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    """Add 1 to an integer scalar variable and give its old value, or fail with OutOfRangeError at `limit`."""
    if _is_ref(ref):
        return ops.CountUpTo(ref, limit=limit, name=name)
    return ops.ResourceCountUpTo(ref, limit=limit, T=ref.dtype, name=name)


def _scatter(kind: str, locks: bool = False) -> Callable[..., Any]:
    def scatter(
        ref: Any, indices: Any, updates: Any, use_locking: bool = locks, name: str | None = None
    ) -> Any:
        if _is_ref(ref):
            return getattr(ops, f"Scatter{kind}")(ref, indices, updates, use_locking=use_locking, name=name)
        return ref._scatter(kind, indices, updates, use_locking, name)

    scatter.__doc__ = (
        f"Apply Scatter{kind} to the variable `ref` at `indices`, and give the updated variable."
    )
    return scatter


scatter_update = _scatter("Update", locks=True)
scatter_add = _scatter("Add")
scatter_sub = _scatter("Sub")
scatter_mul = _scatter("Mul")
scatter_div = _scatter("Div")
scatter_min = _scatter("Min")
scatter_max = _scatter("Max")
scatter_nd_update = _scatter("NdUpdate", locks=True)
scatter_nd_add = _scatter("NdAdd")
scatter_nd_sub = _scatter("NdSub")


def batch_scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Any:
    """`scatter_update` for each position along the axes that come before the last of `indices`."""
    return ref.batch_scatter_update(IndexedSlices(updates, indices), use_locking, name)


__all__ = [
    "Variable",
    "assert_variables_initialized",
    "assign",
    "assign_add",
    "assign_sub",
    "batch_scatter_update",
    "count_up_to",
    "global_variables",
    "global_variables_initializer",
    "initialize_all_variables",
    "initialize_local_variables",
    "initialize_variables",
    "is_variable_initialized",
    "local_variables",
    "local_variables_initializer",
    "model_variables",
    "moving_average_variables",
    "report_uninitialized_variables",
    "scatter_add",
    "scatter_div",
    "scatter_max",
    "scatter_min",
    "scatter_mul",
    "scatter_nd_add",
    "scatter_nd_sub",
    "scatter_nd_update",
    "scatter_sub",
    "scatter_update",
    "trainable_variables",
    "variables_initializer",
]
