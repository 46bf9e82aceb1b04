"""Iterators over datasets, and the optional values that they can give."""

from __future__ import annotations

import _thread
import functools
import sys
import threading
import weakref
from typing import Any

import numpy as np

from tfbind._dispatch import opdef
from tfbind._dispatch.gate import run
from tfbind._dispatch.plan import plan_for
from tfbind._native import errors
from tfbind._native.library import lib
from tfbind._runtime import context, interrupts
from tfbind._runtime.interrupts import interruptible
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor, SparseTensorValue
from tfbind._values.specs import NoneTensorSpec, ShapedSpec
from tfbind._values.tensor import Tensor
from tfbind.data._depth import check_this_thread
from tfbind.data._elements import (
    Holder,
    HolderSpec,
    from_flat,
    normalized,
    packer,
    spec_of,
    to_flat,
    type_attrs,
)

_MOST_TRACED_STEPS = 2000
_MOST_NAMED = 10
_SECONDS_TO_FREE = 2.0


class Optional(Holder):
    """An element, or nothing."""

    @staticmethod
    def from_value(value: Any) -> Optional:
        """An optional that holds `value`."""
        value = normalized(value)
        return Optional._around(ops.OptionalFromValue(to_flat(value)), spec_of(value))

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        """An optional that holds nothing."""
        return Optional._around(ops.OptionalNone(), element_spec)

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether there is an element, as a bool scalar."""
        return ops.OptionalHasValue(self._handle, name=name)

    def get_value(self, name: str | None = None) -> Any:
        """The element. Without one this raises InvalidArgumentError."""
        return from_flat(self._spec, ops.OptionalGetValue(self._handle, name=name, **type_attrs(self._spec)))

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the handle."""
        return dtypes.variant

    @property
    def _element_spec(self) -> Any:
        """A loop may start with an empty optional whose spec it learns later, as Keras's does."""
        return self._spec

    @_element_spec.setter
    def _element_spec(self, spec: Any) -> None:
        self._spec = spec

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self._spec)


class OptionalSpec(HolderSpec):
    """The spec of an Optional."""

    value_type = Optional


def _free(key: int, last: list[Tensor]) -> None:
    """Drop an iterator. That waits for its callbacks, which may never return, so it is left to a thread."""
    lib.tfb_release(key)
    if not interrupts.cancellers or sys.is_finalizing():  # there are no callbacks
        last.clear()
        return
    busy = threading.Lock()
    busy.acquire()

    def free() -> None:
        last.clear()
        busy.release()

    try:
        _thread.start_new_thread(free, ())
    except RuntimeError:  # Python is about to exit, or there is no room for a thread
        free()
    if threading.current_thread().name != "tfbind-callbacks":  # or it would wait for itself
        interruptible(busy.acquire, True, _SECONDS_TO_FREE)


def _files_behind(handle: Tensor) -> str:
    """A sentence that names the files of a pipeline, as the kernels do not tell which one is damaged."""
    files: dict[str, None] = {}
    waiting: list[Any] = [handle]
    seen = set()
    while waiting:
        if id(found := waiting.pop()) in seen:
            continue
        seen.add(id(found))
        if (paths := getattr(found, "_files", None)) is not None:
            files.update(dict.fromkeys(path.decode(errors="replace") for path in np.ravel(paths)))
        kept = getattr(found, "_kept", [])
        waiting += kept if type(kept) is list else [kept]
    more = f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    return f"\nThe dataset reads {', '.join(list(files)[:_MOST_NAMED])}{more}." if files else ""


def _check_position(handle: Tensor) -> None:
    """The runtime's iterator reports its end once it has been cancelled, as if it had given all elements."""
    if handle._key in interrupts.cancelled:
        message = (
            "Ctrl-C has cancelled this iterator, which has lost its position. Make a new one, or restore it."
        )
        raise errors.CancelledError(None, None, message)


class _Position:
    """What a checkpoint holds of an iterator."""

    def __init__(self, handle: Tensor) -> None:
        self._handle = handle

    def read(self) -> dict[str, Tensor]:
        _check_position(self._handle)
        check_this_thread(self._handle)
        # State outside the pipeline, such as a generator's, is an error: it could not be restored.
        return {"_STATE": ops.SerializeIterator(self._handle, external_state_policy=2)}

    def write(self, tensors: dict[str, Tensor]) -> None:
        check_this_thread(self._handle)
        ops.DeserializeIterator(self._handle, tensors["_STATE"])
        interrupts.cancelled.discard(self._handle._key)


class Iterator(Holder):
    """A position in a dataset, as `iter(dataset)` gives it."""

    _traced_steps: tuple[int, int] = (0, 0)  # the id of a graph, and how often `next` was called in it

    @classmethod
    def _over(cls, dataset: Any) -> Iterator:
        context.refuse_after_fork("Iterating over a dataset")
        check_this_thread(dataset._handle)
        with recording_to():
            handle = ops.AnonymousIteratorV3(**type_attrs(dataset._spec))
            handle._kept, handle._depth = dataset._handle, getattr(dataset._handle, "_depth", 0)
            if local.graph is None:
                weakref.finalize(handle, _free, handle._key, [ops.Identity(handle)]).atexit = False
            ops.MakeIterator(dataset._handle, handle)
        return cls._around(handle, dataset._spec)

    @functools.cached_property
    def _step(self) -> tuple[Any, list[Tensor], Any]:
        return (
            plan_for(opdef.get("IteratorGetNext"), type_attrs(self._spec)),
            [self._handle],
            packer(self._spec),
        )

    def _as_components(self) -> list[Any]:
        _check_position(self._handle)
        return [self._handle]

    def _checkpoint_edges(self) -> dict[str, Any]:
        return {}

    @property
    def _checkpoint_states(self) -> dict[str, _Position]:
        return {"ITERATOR": _Position(self._handle)}

    def _add_step(self, name: str | None = None) -> Any:
        with recording_to():
            flat = ops.IteratorGetNext(self._handle, name=name, **type_attrs(self._spec))
        return from_flat(self._spec, flat)

    def get_next(self) -> Any:
        """The next element. At the end this raises OutOfRangeError."""
        if local.graph is not None:
            return self._add_step()
        plan, inputs, pack = self._step
        _check_position(self._handle)
        check_this_thread(self._handle)
        try:
            return pack(interruptible(run, plan, inputs))
        except errors.DataLossError as error:
            error.message += _files_behind(self._handle)
            raise

    def get_next_as_optional(self) -> Optional:
        """The next element as an Optional, which is empty at the end."""
        _check_position(self._handle)
        step = functools.partial(ops.IteratorGetNextAsOptional, self._handle, **type_attrs(self._spec))
        return Optional._around(blocking(step, self._handle), self._spec)

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        if local.graph is not None:
            self._count_traced_step()
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None

    def _count_traced_step(self) -> None:
        graph, count = self._traced_steps
        self._traced_steps = id(local.graph), count + 1 if graph == id(local.graph) else 1
        if self._traced_steps[1] > _MOST_TRACED_STEPS:
            raise RuntimeError(
                "Python cannot see the end of a dataset while a function is traced, so this loop would never "
                "stop. Write a plain `for` statement over the dataset, with autograph on."
            )

    def _traced_for(self, loop: Any) -> None:
        def fetch() -> Tensor:
            return self.get_next_as_optional()._handle

        def fetch_unless_left() -> Tensor:
            from tfbind._tracing.branches import cond

            if loop.not_broken is None:
                return fetch()
            # After a `break`, the next element must stay in the iterator.
            return cond(convert_to_tensor(loop.not_broken()), fetch, ops.OptionalNone)

        def step(optional: Tensor) -> Tensor:
            loop.body(Optional._around(optional, self._spec).get_value())
            return fetch_unless_left()

        loop.run(ops.OptionalHasValue, step, fetch_unless_left(), relaxes=True)

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the handle."""
        return dtypes.resource

    @property
    def _type_spec(self) -> IteratorSpec:
        return IteratorSpec(self._spec)


class IteratorSpec(HolderSpec):
    """The spec of an Iterator."""

    value_type = Iterator
    _dtype = dtypes.resource

    def _to_components(self, value: Any) -> Any:
        return value._as_components()


def blocking(step: Any, source: Tensor) -> Any:
    """The result of an op that pulls from `source`: Ctrl-C ends it, and no gradient flows through it."""
    check_this_thread(source)
    with recording_to():
        return interruptible(lambda _: step(), [source]) if local.graph is None else step()


def _to_numpy(leaf: Any) -> Any:
    if isinstance(leaf, SparseTensor):
        return SparseTensorValue(*(part.numpy() for part in leaf._as_components()))
    return None if leaf is None else leaf.numpy()


class NumpyIterator:
    """Gives a dataset's elements with arrays in place of tensors."""

    def __init__(self, dataset: Any) -> None:
        if local.graph is not None:
            raise RuntimeError("Elements have NumPy values only in eager mode.")
        for leaf in nest.flatten(dataset.element_spec):
            if not isinstance(leaf, (ShapedSpec, NoneTensorSpec)):
                raise TypeError(f"Values of {leaf} have no NumPy form.")
        self._iterator = iter(dataset)

    def __iter__(self) -> NumpyIterator:
        return self

    def __next__(self) -> Any:
        element = next(self._iterator)
        return element.numpy() if isinstance(element, Tensor) else nest.map_structure(_to_numpy, element)

    def next(self) -> Any:
        """The next element."""
        return self.__next__()

    def __repr__(self) -> str:
        return f"NumpyIterator(iterator={self._iterator})"
