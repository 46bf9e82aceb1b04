"""Sums and gathers over the workers, on the runtime's collective ops. They work eagerly and in functions.

The runtime ties a pair of keys to one kind of op, dtype and shape, and remembers each pair for ever. So
values travel flat, the group key stands for the kind and the dtype, and the instance key is the length.
Workers then agree on keys however often each has traced, and a repeated op needs no negotiation.
"""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfbind._runtime import context
from tfbind._runtime.interrupts import interruptible
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.static import dims_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.distribute._options import CommunicationOptions, merged
from tfbind.distribute._watchdog import Watchdog

_SUM, _GATHER, _FAREWELL = (0x7F0000 + 0x100 * kind for kind in range(3))  # far from keys that users choose
_CARRIED = (dtypes.float16, dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64)
_PACK_BYTES = 1 << 26
_LATENCY_BYTES = 1 << 18  # what a network moves in about the time of one round trip
_LENGTHS = np.unique(np.geomspace(1, 2**31 - 1, 128).round()).astype(np.int32)


def _size(tensor: Tensor) -> int | None:
    dims = tensor._dims
    return None if dims is None or None in dims else math.prod(dims)


def _sendable(dtype: dtypes.DType) -> dtypes.DType:
    if not (dtype.is_floating or dtype.is_integer or dtype.is_bool or dtype.is_complex):
        raise TypeError(f"Only numbers and booleans can be sent between workers, not {dtype.name}.")
    return dtype


def _carried(tensor: Tensor) -> Tensor:
    """The tensor in a dtype that the kernels have."""
    dtype = _sendable(tensor.dtype)
    if dtype in _CARRIED:
        return tensor
    if dtype.is_complex:
        return ops.Bitcast(tensor, type=dtype.real_dtype)
    return ops.Cast(tensor, DstT=dtypes.float32 if dtype.is_floating else dtypes.int64)


def _restored(flat: Tensor, dtype: dtypes.DType, shape: Any) -> Tensor:
    if dtype.is_complex:
        flat = ops.Bitcast(ops.Reshape(flat, (-1, 2)), type=dtype)
    return ops.Reshape(flat if flat.dtype is dtype else ops.Cast(flat, DstT=dtype), shape)


class Group:
    """The workers of a cluster as one of them sees them. All must make the same calls in the same order."""

    def __init__(self, watchdog: Watchdog, options: CommunicationOptions) -> None:
        self.watchdog, self._options = watchdog, options
        self.size, self.rank = len(watchdog.tasks), watchdog.rank

    def with_options(self, options: Any) -> Group:
        """The same workers, with other settings."""
        return self if options is None else Group(self.watchdog, merged(options, self._options))

    def _exchange(self, kind: int, tensor: Tensor) -> Tensor:
        context.refuse_after_fork("A collective op")
        graph = local.graph
        if graph is not None and (not graph.building_function or graph.compiled):
            raise ValueError(
                "Workers cannot communicate in a session, or in a function with `jit_compile=True`."
            )
        flat = _carried(tensor)
        flat = flat if flat.ndim == 1 else ops.Reshape(flat, (-1,))
        if length := _size(flat):
            return self._run(kind, flat, length)
        count = ops.Size(flat)  # a gather of nothing crashes the runtime, so then a zero goes instead
        filler = ops.Fill([ops.Maximum(1 - count, 0)], np.zeros((), flat.dtype._numpy))
        result = self._run(kind, ops.ConcatV2([flat, filler], 0), ops.Maximum(count, 1))
        return result[: count if kind == _SUM else count * self.size]

    def _run(self, kind: int, flat: Tensor, length: Any) -> Tensor:
        keys = self.size, kind + flat.dtype.as_datatype_enum, length
        hint = self._options.implementation.value.lower()
        op: Any = ops.CollectiveGatherV2
        if kind == _SUM:
            op = functools.partial(ops.CollectiveReduceV2, merge_op="Add", final_op="Id")

        def collective(value: Tensor) -> Tensor:
            run = functools.partial(op, value, *keys, [], communication_hint=hint)
            return interruptible(run) if local.graph is None else run()

        return self.watchdog.within(self._options.timeout_seconds, collective, flat)

    def stack(self, tensor: Tensor) -> Tensor:
        """Every worker's tensor, along a new first axis. They must have one shape."""
        with recording_to():
            return _restored(self._exchange(_GATHER, tensor), tensor.dtype, [self.size, *dims_of(tensor)])

    def sum(self, tensor: Tensor) -> Tensor:
        """The sum of the workers' tensors, the same to the last bit on each."""
        with recording_to():
            if self.size == 2:  # a gather moves as many bytes then, in one round instead of two
                flat = self._exchange(_GATHER, tensor)
                return _restored(ops.AddV2(*ops.Split(0, flat, num_split=2)), tensor.dtype, shape_of(tensor))
            return _restored(self._exchange(_SUM, tensor), tensor.dtype, shape_of(tensor))

    def chiefs(self, tensor: Tensor) -> Tensor:
        """The first worker's tensor."""
        return self.sum(ops.ZerosLike(tensor) if self.rank else tensor)

    def concatenate(self, tensor: Tensor, axis: int) -> tuple[Tensor, Tensor]:
        """The workers' tensors joined along an axis on which they may differ, and their lengths."""
        with recording_to():
            order = [axis, *(at for at in range(len(dims_of(tensor))) if at != axis)]
            rows = ops.Transpose(tensor, order) if axis else tensor
            count, *rest = dims_of(rows)
            counts = self.stack(convert_to_tensor(count, dtypes.int32))
            # The next of a few fixed lengths, which keeps down the number of keys.
            room = ops.Min(ops.SelectV2(ops.Max(counts, 0) <= _LENGTHS, _LENGTHS, _LENGTHS[-1]), 0)
            filler = ops.Fill(
                [room - count, *rest], convert_to_tensor(np.zeros((), _sendable(rows.dtype)._numpy))
            )
            stacked = self.stack(ops.ConcatV2([rows, filler], 0))
            used = ops.Where(ops.Less(ops.Range(0, room, 1), ops.ExpandDims(counts, 1)))
            joined = ops.GatherV2(
                ops.Reshape(stacked, [self.size * room, *rest]),
                used[:, 0] * ops.Cast(room, DstT=dtypes.int64) + used[:, 1],
                0,
            )
            joined.set_shape([None, *rows._dims[1:]])
            return ops.Transpose(joined, np.argsort(order).tolist()) if axis else joined, counts

    def sum_all(self, values: Sequence[Any], shapes: Sequence[Any] | None = None) -> list[Any]:
        """The sums of tensors and IndexedSlices. Those whose `shapes` are known travel in a few packs.

        Without `shapes`, each travels alone, since workers may differ in what they know of a tensor's shape.
        """
        sums = list(values)
        packs: list[list[int]] = []
        filling: dict[Any, tuple[list[int], int]] = {}
        limit = self._options.bytes_per_pack or _PACK_BYTES
        for at, value in enumerate(values):
            dims = shapes[at]._dims if shapes else None
            if type(value) is IndexedSlices:
                rows, indices = (self.concatenate(part, 0)[0] for part in (value.values, value.indices))
                sums[at] = IndexedSlices(rows, indices, value.dense_shape)
            elif dims is None or None in dims:
                sums[at] = self.sum(value)
            else:
                pack, filled = filling.get(value.dtype, ([], limit))
                if filled >= limit:
                    pack, filled = [], 0
                    packs.append(pack)
                pack.append(at)
                filling[value.dtype] = pack, filled + math.prod(dims) * value.dtype.size
        with recording_to():
            for pack in packs:
                all_dims = [shapes[at]._dims for at in pack]  # type: ignore[index]
                sizes = tuple(map(math.prod, all_dims))
                flat = [ops.Reshape(values[at], (size,)) for at, size in zip(pack, sizes)]
                total = self._sum_pack(ops.ConcatV2(flat, 0) if len(flat) > 1 else flat[0])
                for at, dims, part in zip(pack, all_dims, ops.SplitV(total, sizes, 0, num_split=len(sizes))):
                    sums[at] = ops.Reshape(part, dims)
        return sums

    def _sum_pack(self, pack: Tensor) -> Tensor:
        if self.size > 2 and pack._dims[0] * pack.dtype.size <= _LATENCY_BYTES and not pack.dtype.is_bool:
            return ops.AddN(ops.Unpack(self.stack(pack), num=self.size))  # half as many rounds
        return self.sum(pack)

    def shared_seed(self) -> int:
        """A random number that is the same on every worker."""
        own = int.from_bytes(os.urandom(4), "little") >> 1
        return int(self.stack(convert_to_tensor(own, dtypes.int64)).numpy()[0])

    def say_farewell(self) -> None:
        """Wait for the others to say it too."""
        self._exchange(_FAREWELL, convert_to_tensor(0))
