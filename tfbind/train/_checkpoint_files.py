"""A checkpoint as named tensors, in files that share a prefix."""

from __future__ import annotations

import contextlib
import errno
import functools
import math
import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tfbind._graph.scopes import using_graph
from tfbind._native import errors, protos
from tfbind._native.handles import call, own
from tfbind._native.library import ffi, lib
from tfbind._runtime.locks import Lock
from tfbind._runtime.state import recording_to
from tfbind._values import dtypes, host, ops
from tfbind._values.tensor import EagerTensor, wrap
from tfbind.io._paths import accessing, local_path
from tfbind.train._checkpoint_formats import Alias, checked_tables, data_files, tables
from tfbind.train._staging import staged

_SMALL = 1 << 16  # bytes, up to which a copy is quicker than handing over memory
_LARGE = 1 << 24  # elements, beyond which the restore op reads a tensor on a thread of its own


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """A scope in which ops run at once, unseen by tapes."""
    with using_graph(None), recording_to():
        yield


class CheckpointReader:
    """The tensors of a checkpoint, by name."""

    def __init__(self, prefix: Any) -> None:
        self._prefix = prefix = local_path(prefix)
        found = checked_tables(prefix)
        self._has_index = found == [f"{prefix}.index"]
        self._path, self._alias = os.path.abspath(prefix), None  # what the library is given
        self._by_path = True  # whether the files may be opened again
        self._pinned: dict[str, int] = {}  # descriptors, by the endings of their files
        self._described: dict[str, tuple[bytes, dtypes.DType, tuple[int, ...]]] = {}
        self._lock = Lock()
        if any(mark in self._path for mark in "*?[\\"):  # the library would take it for a pattern
            shards = {f"-{at:05}": path for at, path in enumerate(found)}
            self._alias = Alias(self._files() if self._has_index else shards)
            self._path = self._alias.prefix + "-*" * (not self._has_index)
        self._open()

    def _files(self) -> dict[str, str]:
        return {x.removeprefix(self._prefix): x for x in (f"{self._prefix}.index", *data_files(self._prefix))}

    def _open(self) -> None:
        with self._for_ops() as path:
            self._native = own(call(lib.TF_NewCheckpointReader, path), lib.TF_DeleteCheckpointReader)

    def _pin(self) -> None:
        """Keep the values readable after their files have been deleted or replaced."""
        self._by_path = False
        with contextlib.suppress(OSError):  # then a late read that needs the file says so
            for ending, path in self._files().items():
                self._pinned[ending] = os.open(path, os.O_RDONLY)
                weakref.finalize(self, os.close, self._pinned[ending])

    @functools.cached_property
    def _names(self) -> dict[str, bytes]:
        """The library's calls abort on a name that is not here."""
        places = range(lib.TF_CheckpointReaderSize(native := self._native))
        return {
            os.fsdecode(x): x
            for x in (ffi.string(lib.TF_CheckpointReaderGetVariable(native, at)) for at in places)
        }

    def _describe(self, name: str) -> tuple[bytes, dtypes.DType, tuple[int, ...]]:
        if name not in self._described:
            if name not in self._names:
                raise errors.NotFoundError(
                    None, None, f"The checkpoint {self._prefix} has no tensor {name!r}."
                )
            native, key = self._native, self._names[name]
            dims = ffi.new("int64_t[]", rank := lib.TF_CheckpointReaderGetVariableNumDims(native, key))
            call(lib.TF_CheckpointReaderGetVariableShape, native, key, dims, rank)
            dtype = dtypes.as_dtype(lib.TF_CheckpointReaderGetVariableDataType(native, key))
            self._described[name] = key, dtype, tuple(dims)
        return self._described[name]

    def _dtype(self, name: str) -> dtypes.DType:
        return self._describe(name)[1]

    def _shape(self, name: str) -> list[int]:
        return list(self._describe(name)[2])

    def _explained(self, error: errors.OpError) -> errors.OpError:
        code, cause = error.error_code, error.message.replace(self._path, self._prefix)
        if code == errors.OUT_OF_RANGE:
            code, cause = errors.DATA_LOSS, f"{' or '.join(data_files(self._prefix))} is truncated."
        elif cause.endswith(os.strerror(errno.EFAULT)):  # the reader does not check its allocation
            code, cause = errors.RESOURCE_EXHAUSTED, "there is no memory for it."
        return errors.from_code(
            code, f"The data of the checkpoint {self._prefix} cannot be restored: {cause}"
        )

    @contextlib.contextmanager
    def _for_ops(self) -> Iterator[bytes]:
        """A scope that gives the prefix for a restore op, and names the files in that op's errors."""
        try:
            yield os.fsencode(self._path)
        except errors.OpError as error:
            raise self._explained(error) from None

    def _get(self, key: bytes) -> Any:
        """A TF_Tensor, for the caller to delete."""
        with self._lock.held:
            try:
                return call(lib.TF_CheckpointReaderGetTensor, self._native, key)
            except errors.OpError as error:
                if not self._pinned:
                    raise self._explained(error) from None
            # The library opens a data file at its first read, which is too late for this one.
            self._alias = Alias({ending: f"/proc/self/fd/{x}" for ending, x in self._pinned.items()})
            self._path, self._pinned = self._alias.prefix, {}
            self._open()
            return self._get(key)

    def _read(self, names: Sequence[str]) -> dict[str, EagerTensor]:
        """These tensors, all checked against their checksums."""
        found = [self._describe(name) for name in names]
        in_parallel = self._by_path and sum(math.prod(dims) > _LARGE for _, _, dims in found) > 1
        if not names or (self._has_index and not in_parallel):
            tensors = (own(self._get(key), lib.TF_DeleteTensor) for key, _, _ in found)
            return {name: wrap(host.adopt_native(tensor)) for name, tensor in zip(names, tensors)}
        # In the first format the reader lacks dtypes and partitions, and leaves missing slices unwritten.
        keys, kinds, _ = map(list, zip(*found))
        with self._for_ops() as prefix, eagerly():
            return dict(zip(names, ops.RestoreV2(prefix, keys, [""] * len(keys), dtypes=kinds)))

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether there is a tensor of this name."""
        return os.fsdecode(tensor_str) in self._names

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """The value of a tensor, as NumPy has it."""
        name = tensor_str if type(tensor_str) is str else os.fsdecode(tensor_str)
        key, dtype, dims = self._described.get(name) or self._describe(name)
        if not self._has_index or dtype is dtypes.string:
            return self._read([name])[name].numpy()
        array = np.empty(dims, host._element(dtype, dims))
        with self._lock.held:
            size = array.nbytes
            if size > _SMALL or not lib.tfb_copy_from_checkpoint(
                self._native, key, host._memory(array), size
            ):
                del array
                array = host.take_native(self._get(key), dtype, dims)
        return array if dims else array[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of each tensor."""
        return {name: self._shape(name) for name in self._names}

    def get_variable_to_dtype_map(self) -> dict[str, dtypes.DType]:
        """The dtype of each tensor."""
        return {name: self._dtype(name) for name in self._names}

    def debug_string(self) -> bytes:
        """A line for each tensor, with its name, dtype and shape."""
        kinds = protos.TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number
        return os.fsencode(
            "".join(
                f"{name} ({kinds[dtype.as_datatype_enum].name}) [{','.join(map(str, self._shape(name)))}]\n"
                for name, dtype in self.get_variable_to_dtype_map().items()
            )
        )


def write_tensors(prefix: str, tensors: Mapping[str, Any]) -> None:
    """Write a checkpoint's files where they are, which should be inside `staged`."""
    with eagerly():
        ops.SaveV2(os.fsencode(prefix), list(tensors), [""] * len(tensors), list(tensors.values()))


@contextlib.contextmanager
def replacing(prefix: str) -> Iterator[str]:
    """A scope that gives a prefix to write to, whose files then replace those of `prefix` all at once."""
    folder, name = os.path.split(prefix)
    with staged(folder, f"{name}.index") as new:
        yield os.path.join(new, name)
        checked_tables(os.path.join(new, name))
        written = os.listdir(new)
    remove_stale(prefix, written)


def remove_stale(prefix: str, written: Sequence[str]) -> None:
    """Delete the files that an earlier save with another number of shards, or in another format, has left."""
    for path in (f"{prefix}.index", *data_files(prefix)):
        if os.path.basename(path) not in written:
            with contextlib.suppress(OSError):
                os.remove(path)


def remove(prefix: str, meta_suffix: str = "meta") -> None:
    """Delete a checkpoint, its index first."""
    for path in (*tables(prefix), *data_files(prefix), f"{prefix}.{meta_suffix}"):
        with accessing(path), contextlib.suppress(FileNotFoundError):
            os.remove(path)
