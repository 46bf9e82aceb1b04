"""A checkpoint as named tensors: an index and its data files, which share a prefix."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from google.protobuf.message import DecodeError

from tfbind._graph.scopes import using_graph
from tfbind._native import errors, protos
from tfbind._runtime.state import recording_to
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.io._paths import accessing, local_path
from tfbind.train import _checkpoint_index
from tfbind.train._staging import staged


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """A scope in which ops run at once, unseen by tapes."""
    with using_graph(None), recording_to():
        yield


def data_files(prefix: str) -> list[str]:
    """The data files that exist for a prefix."""
    return glob.glob(f"{glob.escape(prefix)}.data-?????-of-?????")


class CheckpointReader:
    """The tensors of a checkpoint, by name."""

    def __init__(self, prefix: Any) -> None:
        self._prefix = prefix = local_path(prefix)
        index = f"{prefix}.index"
        if not os.path.exists(index):
            stem = prefix.removesuffix(".index").partition(".data-0")[0]
            hint = f" Give the prefix, {stem}." if os.path.exists(f"{stem}.index") else ""
            raise errors.NotFoundError(
                None, None, f"There is no checkpoint {prefix}: {index} is missing.{hint}"
            )
        with accessing(index), open(index, "rb") as stream:
            table = stream.read()
        try:
            rows = _checkpoint_index.rows(table)
            self._shards = protos.BundleHeaderProto.FromString(rows.pop(b"", b"")).num_shards
            entries = {key: protos.BundleEntryProto.FromString(row) for key, row in rows.items()}
            # The keys of the pieces of a partitioned variable begin with a zero.
            self._entries = {key.decode(): entry for key, entry in entries.items() if key[0]}
        except (ValueError, DecodeError) as error:
            raise errors.DataLossError(None, None, f"{index} cannot be read: {error}.") from None
        self._sizes: dict[int, int] = {}
        for entry in entries.values():
            self._sizes[entry.shard_id] = max(self._sizes.get(entry.shard_id, 0), entry.offset + entry.size)

    def _check_data(self) -> None:
        for shard, size in self._sizes.items():
            with accessing(f"{self._prefix}.data-{shard:05}-of-{self._shards:05}") as path:
                found = os.path.getsize(path)
            if found < size:
                raise errors.DataLossError(
                    None, None, f"{path} is truncated: it has {found} of {size} bytes."
                )

    def _entry(self, name: str) -> Any:
        if name not in self._entries:
            raise errors.NotFoundError(None, None, f"The checkpoint {self._prefix} has no tensor {name!r}.")
        return self._entries[name]

    def _dtype(self, name: str) -> dtypes.DType:
        return dtypes.as_dtype(self._entry(name).dtype)

    def _shape(self, name: str) -> list[int]:
        return [dim.size for dim in self._entry(name).shape.dim]

    @contextlib.contextmanager
    def _for_ops(self) -> Iterator[bytes]:
        """A scope that gives the prefix for a restore op, and names the files in that op's errors."""
        self._check_data()
        prefix = os.path.abspath(self._prefix)
        with contextlib.ExitStack() as stack:
            if any(mark in prefix for mark in "*?[\\"):  # the op would take it for a pattern
                import tempfile

                alias = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "checkpoint")
                for path in (f"{prefix}.index", *data_files(prefix)):
                    os.symlink(path, alias + path.removeprefix(prefix))
                prefix = alias
            with self._named_in_errors():
                yield os.fsencode(prefix)

    @contextlib.contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except errors.OpError as error:
            message = f"The data of the checkpoint {self._prefix} cannot be restored: {error.message}"
            raise errors.from_code(error.error_code, message) from None

    def _read(self, names: Sequence[str]) -> dict[str, Tensor]:
        """These tensors, all checked against their checksums."""
        if not names:
            return {}
        kinds = [self._dtype(name) for name in names]
        with self._for_ops() as prefix, eagerly():
            return dict(zip(names, ops.RestoreV2(prefix, list(names), [""] * len(names), dtypes=kinds)))

    def has_tensor(self, tensor_str: str | bytes) -> bool:
        """Whether there is a tensor of this name."""
        return os.fsdecode(tensor_str) in self._entries

    def get_tensor(self, tensor_str: str | bytes) -> Any:
        """The value of a tensor, as NumPy has it."""
        name = os.fsdecode(tensor_str)
        return self._read([name])[name].numpy()

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        """The shape of each tensor."""
        return {name: self._shape(name) for name in self._entries}

    def get_variable_to_dtype_map(self) -> dict[str, dtypes.DType]:
        """The dtype of each tensor."""
        return {name: self._dtype(name) for name in self._entries}

    def debug_string(self) -> bytes:
        """A line for each tensor, with its name, dtype and shape."""
        kinds = protos.BundleEntryProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number
        return "".join(
            f"{name} ({kinds[entry.dtype].name}) [{','.join(map(str, self._shape(name)))}]\n"
            for name, entry in self._entries.items()
        ).encode()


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
        CheckpointReader(os.path.join(new, name))._check_data()
        written = os.listdir(new)
    remove_stale(prefix, written)


def remove_stale(prefix: str, written: Sequence[str]) -> None:
    """Delete the data files that an earlier save with another number of shards has left."""
    for path in data_files(prefix):
        if os.path.basename(path) not in written:
            with contextlib.suppress(OSError):
                os.remove(path)


def remove(prefix: str, meta_suffix: str = "meta") -> None:
    """Delete a checkpoint, its index first."""
    for path in (f"{prefix}.index", *data_files(prefix), f"{prefix}.{meta_suffix}"):
        with accessing(path), contextlib.suppress(FileNotFoundError):
            os.remove(path)
