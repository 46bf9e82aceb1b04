"""The private names of TensorFlow that are no plain alias of something of ours."""

from __future__ import annotations

import faulthandler  # noqa: F401  (the table names it)
import inspect
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import tfbind as tf
from tfbind._runtime.blocks import block
from tfbind._runtime.state import local
from tfbind._values import ops, specs
from tfbind._values.operand import VariableWrapper
from tfbind._variables import deferred


class _Followed(type):
    def __instancecheck__(cls, value: Any) -> bool:
        if cls is not AnyTrackable:
            return super().__instancecheck__(value)
        from tfbind.train._trackable import is_owner

        return isinstance(value, (tf.Variable, VariableWrapper)) or is_owner(value)


class AnyTrackable(metaclass=_Followed):
    """All that a checkpoint follows is an instance of this."""

    __slots__ = ()


class AutoTrackable:
    """An object whose attributes a checkpoint follows."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if deferred.waiting:
            deferred.look_again(self)

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        """Follow an object under a name. With `overwrite` it is about to be an attribute, which suffices."""
        if not overwrite:
            vars(self).setdefault("_followed", {})[name] = trackable
        return trackable

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:  # noqa: ARG002
        return tf.train.TrackableView.children(self)

    def _checkpoint_edges(self) -> dict[str, Any]:
        found = vars(self).copy()
        found |= found.pop("_followed", {})
        return {name: value for name, value in found.items() if not _has_other_keys(value)}


def _has_other_keys(value: Any) -> bool:
    """Whether it is a dict that no checkpoint could hold, such as an index of layers by depth."""
    return isinstance(value, dict) and not all(isinstance(key, str) for key in value)


def no_automatic_dependency_tracking(method: Callable[..., Any]) -> Callable[..., Any]:
    """Assigning an attribute never wraps its value here, so there is nothing to turn off."""
    return method


class ListWrapper(list):  # type: ignore[type-arg]
    """Libraries ask whether a list is one of these. None is, as our modules hold plain lists."""


class _DictWrapper(dict):  # type: ignore[type-arg]
    """The same for dicts."""


class FuncGraph:
    """A graph in which a library runs code only to learn the shapes of its results."""

    def __init__(self, name: str) -> None:
        self._name = name

    @block
    def as_default(self) -> Iterator[Any]:
        """A scope whose ops go into the graph."""
        from tfbind._tracing.traced_graph import TracedGraph

        graph = TracedGraph(self._name)
        graph.autograph = graph.may_create_variables = True
        with graph.building():
            yield graph


def strategy_supports_no_merge_call() -> bool:
    """A process is one replica, so no work has to be merged across threads."""
    return True


def maybe_merge_call(fn: Callable[..., Any], strategy: Any, *args: Any, **kwargs: Any) -> Any:
    """`fn(strategy, *args, **kwargs)`."""
    return fn(strategy, *args, **kwargs)


def is_version_2() -> bool:
    """Whether TensorFlow 2's behaviour is on."""
    return not tf.Variable._stands_for_ref


def async_wait() -> None:
    """Wait for ops that are still running, of which there are never any."""


def context() -> Any:
    """The eager context. Its cache of kernels is bounded, so there is no need to clear it."""
    methods = {"clear_kernel_cache": async_wait, "executing_eagerly": tf.executing_eagerly}
    return SimpleNamespace(device_spec=tf.DeviceSpec.from_string(local.device), **methods)


def spec_class(name: str) -> type:
    """The class of specs that is registered under a name."""
    if name not in (known := {"tf.RaggedTensorSpec": tf.RaggedTensorSpec} | specs.REGISTERED):
        raise ValueError(f"No TypeSpec has been registered as {name!r}.")
    return known[name]


def spec_name(cls: type) -> str:
    """The reverse of `spec_class`."""
    if cls not in specs.NAMES:
        raise ValueError(f"The TypeSpec {cls.__name__} is not registered.")
    return specs.NAMES[cls]


def sparse_matrix_sparse_mat_mul(a: Any, b: Any, type: Any) -> tf.Tensor:
    """The product of two CSR matrices."""
    return tf.raw_ops.SparseMatrixSparseMatMul(a=a, b=b, type=type)


def csr_sparse_matrix_to_sparse_tensor(sparse_matrix: Any, type: Any) -> Any:
    """The indices, values and dense shape of a CSR matrix."""
    return tf.raw_ops.CSRSparseMatrixToSparseTensor(sparse_matrix=sparse_matrix, type=type)


def compute_batch_size(dataset: Any) -> tf.Tensor:
    """The size of a dataset's batches, or -1 if it is not known."""
    sizes = {spec.shape[0] if spec.shape.rank else None for spec in tf.nest.flatten(dataset.element_spec)}
    if len(sizes) == 1 and None not in sizes:
        return tf.constant(sizes.pop(), tf.int64)
    return ops.ComputeBatchSize(dataset._handle)


ENABLE_CONTROL_FLOW_V2 = True


def GraphOrParentsInXlaContext(graph: Any) -> bool:
    """Whether XLA will run the graph."""
    return getattr(graph, "compiled", False)


def graph_mode() -> Any:
    """A scope whose ops go into the default graph."""
    return tf.compat.v1.get_default_graph().as_default()


def getfullargspec(function: Any) -> inspect.FullArgSpec:
    """A signature without annotations, which a library may copy into code of its own."""
    return inspect.getfullargspec(getattr(function, "python_function", function))._replace(annotations={})


def sticky_attribute_assignment(trackable: Any, name: str, value: Any) -> Any:  # noqa: ARG001
    """The value to assign, which needs no wrapper to be followed."""
    return value


def pfor(loop_fn: Any, iters: Any, fallback_to_while_loop: bool = True) -> Any:
    """`loop_fn(i)` for each `i` below `iters`, stacked."""
    return tf.vectorized_map(loop_fn, tf.range(iters), fallback_to_while_loop)
