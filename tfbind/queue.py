"""Queues of tensors, which threads and steps share. An op waits for an element or for room, until Ctrl-C."""

from __future__ import annotations

import functools
import os
import weakref
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from tfbind._graph.scopes import init_scope, using_graph
from tfbind._namespaces import serve_lazily
from tfbind._runtime import context
from tfbind._runtime.interrupts import interruptible
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes as _dtypes
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.random._seeds import get_seed


def _shape_list(shapes: Any, partial: bool) -> list[TensorShape] | None:
    """A shape for each component. A single shape may be given as it is."""
    if shapes is None:
        return None
    if isinstance(shapes, TensorShape) or all(size is None or isinstance(size, int) for size in shapes):
        shapes = [shapes]
    found = [*map(TensorShape, shapes)]
    if not all(shape.rank is not None and (partial or shape.is_fully_defined()) for shape in found):
        raise ValueError(
            f"`shapes` must have {'known ranks' if partial else 'known sizes'}, but is {shapes}."
        )
    return found


def _destroy(handle: Tensor) -> None:
    if context.is_running():
        with using_graph(None), recording_to():
            ops.DestroyResourceOp(handle, ignore_lookup_error=True)


def _waiting(op: Any, *inputs: Any, **attrs: Any) -> Any:
    step = functools.partial(op, *inputs, **attrs)
    with recording_to():
        return interruptible(step) if local.graph is None else step()


class QueueBase:
    """Elements are a tensor for each of `dtypes`: one alone, a list, or a dict if there are `names`."""

    def __init__(self, dtypes: Any, shapes: Any, names: Any, queue_ref: Any) -> None:
        self._describe(dtypes, shapes, names)
        self.queue_ref = queue_ref

    def _describe(self, dtypes: Any, shapes: Any, names: Any) -> None:
        self.dtypes = [*map(_dtypes.as_dtype, nest.listed(dtypes))]
        self.shapes = [*map(TensorShape, [None] * len(self.dtypes) if shapes is None else shapes)]
        self.names = None if names is None else nest.listed(names)
        for role, given in (("shapes", self.shapes), ("names", self.names)):
            if given is not None and len(given) != len(self.dtypes):
                raise ValueError(f"There are {len(self.dtypes)} dtypes, but {len(given)} `{role}`.")

    def _open(self, op: str, shared_name: str | None, skipped: int = 0, **attrs: Any) -> None:
        shapes = [shape._dims for shape in self.shapes[skipped:]]
        attrs.update(component_types=self.dtypes[skipped:], shapes=[] if None in shapes else shapes)
        with init_scope():
            if shared_name or local.graph is not None:
                self.queue_ref = getattr(ops, op)(shared_name=shared_name, **attrs)
            else:  # without a name of its own, it would be the queue of any op with the same attrs
                self.queue_ref = getattr(ops, op)(shared_name=f"queue_{os.urandom(8).hex()}", **attrs)
                weakref.finalize(self.queue_ref, _destroy, ops.Identity(self.queue_ref)).atexit = False

    @staticmethod
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """The queue at `index`, which may be a tensor, among queues with the same dtypes and names."""
        if not queues or not all(isinstance(queue, QueueBase) for queue in queues):
            raise TypeError(f"`queues` must be a list of queues, but got {queues!r}.")
        first = queues[0]
        if any((queue.dtypes, queue.names) != (first.dtypes, first.names) for queue in queues):
            raise TypeError("All of `queues` must have the same dtypes and names.")
        common = TensorShape.most_specific_compatible_shape
        shapes = [functools.reduce(common, group) for group in zip(*(queue.shapes for queue in queues))]
        handles = [queue.queue_ref for queue in queues]
        chosen = ops.GatherV2(ops.Pack(handles), index, 0)
        chosen._kept = handles
        return QueueBase(first.dtypes, shapes, first.names, chosen)

    @property
    def name(self) -> str:
        """The name of the op that makes the queue, in a graph."""
        return self.queue_ref.op.name if hasattr(self.queue_ref, "consumers") else ""

    def _components(self, vals: Any, batch: list[Any]) -> list[Tensor]:
        if isinstance(vals, Mapping) != bool(self.names) or (self.names and set(vals) != set(self.names)):
            wanted = f"a dict with the keys {self.names}" if self.names else "a tensor or a list of them"
            raise ValueError(f"An element of this queue is {wanted}, but got {nest.shown(vals)}.")
        vals = [vals[name] for name in self.names] if self.names else nest.listed(vals)
        if len(vals) != len(self.dtypes):
            raise ValueError(f"An element has {len(self.dtypes)} components, but got a list of {len(vals)}.")
        tensors = [*map(convert_to_tensor, vals, self.dtypes)]
        for tensor, shape in zip(tensors, self.shapes):
            tensor.shape.assert_is_compatible_with(TensorShape(batch).concatenate(shape))
        return tensors

    def enqueue(self, vals: Any, name: str | None = None) -> Any:
        """Add an element. A closed queue raises CancelledError."""
        return _waiting(ops.QueueEnqueueV2, self.queue_ref, self._components(vals, []), name=name)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Any:
        """Add an element for each slice along the first axis."""
        tensors = self._components(vals, [None])
        functools.reduce(TensorShape.merge_with, [x.shape.with_rank_at_least(1)[:1] for x in tensors])
        return _waiting(ops.QueueEnqueueManyV2, self.queue_ref, tensors, name=name)

    def _take(self, op: Any, batch: list[Any], *count: Any, name: str | None) -> Any:
        tensors = _waiting(op, self.queue_ref, *count, component_types=self.dtypes, name=name)
        for tensor, shape in zip(tensors, self.shapes if local.graph is not None else ()):
            tensor.set_shape(TensorShape(batch).concatenate(shape))
        return dict(zip(self.names, tensors)) if self.names else tensors[0] if len(tensors) == 1 else tensors

    def dequeue(self, name: str | None = None) -> Any:
        """Take an element. A queue that is closed and empty raises OutOfRangeError."""
        return self._take(ops.QueueDequeueV2, [], name=name)

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """Take `n` elements, stacked. A closed queue with fewer raises OutOfRangeError."""
        known = static_value(n)
        size = None if known is None or known.ndim or known < 0 else int(known)
        return self._take(ops.QueueDequeueManyV2, [size], n, name=name)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Take `n` elements, stacked, or all that are left in a closed queue."""
        return self._take(ops.QueueDequeueUpToV2, [None], n, name=name)

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Any:
        """Take no more elements. Those that wait for room are still added, unless they are cancelled."""
        return _waiting(
            ops.QueueCloseV2, self.queue_ref, cancel_pending_enqueues=cancel_pending_enqueues, name=name
        )

    def is_closed(self, name: str | None = None) -> Tensor:
        """Whether `close` has run."""
        return ops.QueueIsClosedV2(self.queue_ref, name=name)

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements, as int32."""
        return ops.QueueSizeV2(self.queue_ref, name=name)


class FIFOQueue(QueueBase):
    """Gives elements in the order in which they came. Taking several at once needs `shapes`."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        self._describe(dtypes, _shape_list(shapes, False), names)
        self._open("FIFOQueueV2", shared_name, capacity=capacity, name=name)


class PaddingFIFOQueue(QueueBase):
    """A `FIFOQueue` whose `shapes` may have None. Elements that are taken together are padded with zeros."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        if shapes is None:
            raise ValueError("`shapes` must give the rank of each component, but is None.")
        self._describe(dtypes, _shape_list(shapes, True), names)
        self._open("PaddingFIFOQueueV2", shared_name, capacity=capacity, name=name)


class PriorityQueue(QueueBase):
    """Gives first the element whose first component is lowest. That is an int64 scalar, before `types`."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        given = _shape_list(shapes, False)
        self._describe([_dtypes.int64, *nest.listed(types)], given and [(), *given], names)
        self._open("PriorityQueueV2", shared_name, 1, capacity=capacity, name=name)

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Take `n` elements, stacked, or all that are left in a closed queue."""
        left = self.size()  # asked for more, the kernel drops them and fails
        return super().dequeue_up_to(
            ops.SelectV2(self.is_closed() & (left > 0), ops.Minimum(left, n), n), name
        )


class RandomShuffleQueue(QueueBase):
    """Gives elements in random order. Until it is closed, it keeps `min_after_dequeue` to choose from."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        self._describe(dtypes, _shape_list(shapes, False), names)
        first, second = get_seed(seed)
        if first is not None and seed is None and shared_name:  # all who share it must give the same attrs
            second = zlib.crc32(shared_name.encode())
        sizes: dict[str, Any] = {"capacity": capacity, "min_after_dequeue": min_after_dequeue}
        self._open("RandomShuffleQueueV2", shared_name, seed=first, seed2=second, name=name, **sizes)


__all__ = ["FIFOQueue", "PaddingFIFOQueue", "PriorityQueue", "QueueBase", "RandomShuffleQueue"]
serve_lazily(__name__)
