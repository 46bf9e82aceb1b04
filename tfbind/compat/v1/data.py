"""`data`, with the iterators that a session runs."""

from __future__ import annotations

import typing as _typing
from typing import Any

from tfbind import data as _data
from tfbind._graph.native_function import steps_to
from tfbind._graph.operation import Operation
from tfbind._runtime.state import local
from tfbind._tracing.interpreter import run_steps
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest, ops
from tfbind._values.tensor import Tensor
from tfbind.compat._fallback import fall_back
from tfbind.data._base import checked_dataset, keeps_resources
from tfbind.data._elements import specs_match, type_attrs
from tfbind.data._generator import signature_of
from tfbind.data.experimental import get_structure

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.data import *  # noqa: F403


def get_output_types(dataset_or_iterator: Any) -> Any:
    """The dtypes of an element."""
    return nest.map_structure(lambda spec: getattr(spec, "dtype", spec), get_structure(dataset_or_iterator))


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """The shapes of an element."""
    return nest.map_structure(lambda spec: getattr(spec, "shape", spec), get_structure(dataset_or_iterator))


def get_output_classes(dataset_or_iterator: Any) -> Any:
    """The classes of the parts of an element."""
    return nest.map_structure(lambda spec: spec.value_type, get_structure(dataset_or_iterator))


class _Described:
    output_types = property(get_output_types)
    output_shapes = property(get_output_shapes)
    output_classes = property(get_output_classes)


def _spec(types: Any, shapes: Any, classes: Any) -> Any:
    if classes is not None and any(cls is not Tensor for cls in nest.flatten(classes)):
        raise ValueError("`output_classes` may hold only Tensor.")
    return signature_of(types, shapes, None)


class Iterator(_data.Iterator, _Described):
    """A position in a dataset, which each session has for itself."""

    _initializer: Any = None

    @classmethod
    def _new(cls, spec: Any, shared_name: str | None) -> Iterator:
        if local.graph is None:
            raise RuntimeError("This iterator needs a graph. In eager mode, use `for element in dataset`.")
        name = shared_name or local.graph.unique_name("iterator")
        return cls._around(ops.IteratorV2(shared_name=name, container="", **type_attrs(spec)), spec)

    @classmethod
    def from_structure(
        cls, output_types: Any, output_shapes: Any = None, shared_name: Any = None, output_classes: Any = None
    ) -> Iterator:
        """An iterator that `make_initializer` can start on any dataset with such elements."""
        return cls._new(_spec(output_types, output_shapes, output_classes), shared_name)

    @classmethod
    def from_string_handle(
        cls, string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """The iterator whose `string_handle()` is fed or given."""
        spec = _spec(output_types, output_shapes, output_classes)
        return cls._around(ops.IteratorFromStringHandleV2(string_handle, **type_attrs(spec)), spec)

    def string_handle(self, name: str | None = None) -> Tensor:
        """A string that names this iterator in a session."""
        return ops.IteratorToStringHandle(self._handle, name=name)

    def make_initializer(self, dataset: Any, name: str | None = None) -> Operation:
        """An operation that starts this iterator on `dataset`."""
        found = checked_dataset(dataset, "dataset").element_spec
        if not specs_match(self._spec, found, compatible=True):
            raise TypeError(f"The iterator gives {self._spec}, but the dataset has {found}.")
        return ops.MakeIterator(dataset._handle, self._handle, name=name)

    @property
    def initializer(self) -> Operation:
        """The operation that starts, or starts again, an iterator of `make_initializable_iterator`."""
        if self._initializer is None:
            raise ValueError("Only an iterator from make_initializable_iterator has an initializer.")
        return self._initializer

    def get_next(self, name: str | None = None) -> Any:
        """The next element. At the end, running it raises OutOfRangeError."""
        return super().get_next() if local.graph is None else self._add_step(name)


def make_initializable_iterator(dataset: Any, shared_name: str | None = None) -> Iterator:
    """An iterator whose `initializer` must be run first. The dataset may use placeholders and variables."""
    iterator = Iterator._new(checked_dataset(dataset, "dataset").element_spec, shared_name)
    iterator._initializer = iterator.make_initializer(dataset)
    return iterator


def make_one_shot_iterator(dataset: Any) -> Iterator:
    """An iterator that starts by itself, for one pass."""
    source, spec = checked_dataset(dataset, "dataset")._handle, dataset.element_spec
    if keeps_resources():
        return Iterator._over(dataset)  # type: ignore[return-value]
    steps = steps_to([source.op], ())
    for step in steps:
        holds_state = step.plan.op.is_stateful and not step.inputs
        if step.op.type == "Placeholder" or (holds_state and not step.op.type.startswith("Dummy")):
            raise ValueError(
                f"The dataset depends on {step.op.name!r}, which a one-shot iterator cannot reach. Use "
                "make_initializable_iterator."
            )
    graph = TracedGraph("make_dataset")
    values: dict[Any, Tensor] = {}
    with graph.building():
        run_steps(steps, values, graph)
    factory = Traced(graph, values[source._key]).function
    return Iterator._around(ops.OneShotIterator(dataset_factory=factory, **type_attrs(spec)), spec)


class Dataset(_data.Dataset, _Described):
    """A dataset that also has the methods of TensorFlow 1."""

    def make_one_shot_iterator(self) -> Iterator:
        """An iterator that starts by itself, for one pass."""
        return make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> Iterator:
        """An iterator whose `initializer` must be run first."""
        return make_initializable_iterator(self, shared_name)


Dataset._family = Dataset


class TextLineDataset(_data.TextLineDataset, Dataset):
    """The lines of text files."""


class TFRecordDataset(_data.TFRecordDataset, Dataset):
    """The records of TFRecord files."""


class FixedLengthRecordDataset(_data.FixedLengthRecordDataset, Dataset):
    """The records of equal size in files."""


fall_back(__name__, "tfbind.data")
