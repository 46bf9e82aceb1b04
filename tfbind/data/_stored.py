"""The elements of a dataset in a folder, in TensorFlow's format. Nothing is ever unpickled."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from typing import Any

from google.protobuf.message import DecodeError

from tfbind._atomic_write import write_whole
from tfbind._native import errors, protos
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted
from tfbind._values import dtypes, nest
from tfbind._values.specs import TypeSpec
from tfbind._values.static import static_value
from tfbind.data._arguments import AUTOTUNE, int64, local_paths
from tfbind.data._dataset import DatasetSpec
from tfbind.data._elements import specs_match, type_attrs
from tfbind.data._functions import ElementFunction
from tfbind.io._paths import accessing, local_path
from tfbind.saved_model import _structures

_SPEC, _METADATA = "dataset_spec.pb", "snapshot.metadata"
_SHARDS = os.cpu_count() or 1  # as in TensorFlow, whose reader must take as many turns as our writer


def _folder(path: Any) -> str | None:
    """The folder, unless only a running graph will know it."""
    known = static_value(local_paths(path, "path"))
    return None if known is None else local_path(known.item())


def _compression(kind: str | None, *more: str) -> str:
    if kind not in (None, "", "NONE", "GZIP", "SNAPPY", *more):
        raise ValueError(
            f"`compression` must be None or one of {['GZIP', 'SNAPPY', *more]}, but is {kind!r}."
        )
    return "" if kind in (None, "NONE") else kind


def _sharder(dataset: Any, shard_func: Any) -> ElementFunction:
    def shard(*element: Any) -> Any:
        return int64(0 if shard_func is None else converted(shard_func)(*element))

    return dataset._traced(shard, "shard_func").returning_scalar(dtypes.int64)


def _reader(spec: Any, reader_func: Any) -> ElementFunction:
    def in_turns(shards: Any) -> Any:
        return shards.interleave(lambda shard: shard, _SHARDS, num_parallel_calls=AUTOTUNE)

    shard = DatasetSpec(spec)
    reader = ElementFunction(reader_func or in_turns, (DatasetSpec(shard),), "reader_func")
    if not specs_match(shard, reader.spec):
        raise TypeError(f"`reader_func` must return a dataset of {spec}, but returns {reader.spec}.")
    return reader


def _write_spec(folder: str, spec: Any) -> None:
    path = os.path.join(folder, _SPEC)
    try:
        write_whole(path, _structures.encode(spec).SerializeToString())
    except _structures.Unsupported:  # `load` will ask for it
        with contextlib.suppress(FileNotFoundError):
            os.remove(path)


def save(dataset: Any, path: Any, compression: str | None, shard_func: Any, checkpoint_args: Any) -> Any:
    """See Dataset.save."""
    if checkpoint_args:
        raise ValueError("`checkpoint_args` is not supported. Save a large dataset in parts, with `shard`.")
    folder, sharder = _folder(path), _sharder(dataset, shard_func)
    attrs = {"compression": _compression(compression), "use_shard_func": shard_func is not None}

    def write(to: Any) -> Any:
        # The op SaveDataset never returns after an error or Ctrl-C. This one gives elements without tensors.
        steps = dataset._then("SaveDatasetV2", local_paths(to, "path"), sharder, shard_func=sharder, **attrs)
        steps._spec = ()
        return steps.reduce(int64(0), lambda count, _: count + 1)

    if folder is None:
        return write(path).op
    with accessing(folder):
        os.makedirs(folder, exist_ok=True)
        if local.graph is not None:
            _write_spec(folder, dataset._spec)
            return write(folder).op
        # The op marks its folder as unfinished at once, so an error would cost the elements that it had.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as new:
            count, saved = int(write(new)), _read(new, _METADATA, protos.SnapshotMetadataRecord)
            saved.num_elements = count  # the op notes the cardinality, which may be unknown
            write_whole(os.path.join(new, _METADATA), saved.SerializeToString())
            _write_spec(folder, dataset._spec)
            earlier = _run_in(folder)
            for name in sorted(os.listdir(new), key=_METADATA.__eq__):
                os.replace(os.path.join(new, name), os.path.join(folder, name))
        if earlier.isdigit() and earlier != saved.run_id:
            shutil.rmtree(os.path.join(folder, earlier), ignore_errors=True)
    return None


def _run_in(folder: str) -> str:
    """The name of the subfolder with the elements that are saved there, or an empty one."""
    try:
        return _read(folder, _METADATA, protos.SnapshotMetadataRecord).run_id
    except errors.OpError:
        return ""


def _read(folder: str, name: str, kind: Any) -> Any:
    with accessing(os.path.join(folder, name)) as path, open(path, "rb") as file:
        try:
            return kind.FromString(file.read())
        except DecodeError:
            raise errors.DataLossError(None, None, f"{path} is damaged: it is no {kind.__name__}.") from None


def _saved_spec(folder: str | None) -> Any:
    if folder is None or not os.path.exists(os.path.join(folder, _SPEC)):
        raise ValueError(f"Give `element_spec`, as {folder or 'a path in a graph'} has no {_SPEC} to read.")
    return _structures.decode(_read(folder, _SPEC, protos.StructuredValue))


def load(cls: Any, path: Any, spec: Any, compression: str | None, reader_func: Any, wait: bool) -> Any:
    """See Dataset.load."""
    if wait:
        raise ValueError("`wait` is not supported: it is for the snapshots of the tf.data service.")
    folder, saved = _folder(path), None
    if folder is not None and local.graph is None:
        if os.path.isdir(os.path.join(folder, "streams")):
            raise ValueError(f"{folder} is a snapshot of the tf.data service, which is not supported.")
        saved = _read(folder, _METADATA, protos.SnapshotMetadataRecord)
        if not saved.finalized:
            raise errors.DataLossError(None, None, f"Saving the dataset in {folder} has not been finished.")
    spec = _saved_spec(folder) if spec is None else spec
    if not all(isinstance(leaf, TypeSpec) for leaf in nest.flatten(spec)):
        raise TypeError(f"`element_spec` must be a nest of specs, but is {spec!r}.")
    if saved and list(saved.dtype) != [x.as_datatype_enum for x in type_attrs(spec)["output_types"]]:
        kinds = [dtypes.as_dtype(x).name for x in saved.dtype]
        raise ValueError(f"The elements in {folder} are made of {kinds}, so they do not fit {spec}.")
    reader, inputs = _reader(spec, reader_func), local_paths(folder or path, "path")
    made = cls._make(
        "LoadDataset", (inputs, reader), spec, reader_func=reader, compression=_compression(compression)
    )
    made._handle._files = None if folder is None else [os.fsencode(folder)]
    if reader_func or not saved or saved.num_elements <= 0:  # a snapshot does not count them
        return made
    # The op takes a shard that is missing, or cut off after an element, for a short one.
    return made._then("AssertCardinalityDataset", int64(saved.num_elements))


def snapshot(
    dataset: Any, path: Any, compression: str | None, reader_func: Any, shard_func: Any, name: str | None
) -> Any:
    """See Dataset.snapshot."""
    source = dataset if shard_func else dataset.enumerate()
    sharder = _sharder(source, shard_func or (lambda index, _: index % _SHARDS))
    reader = _reader(source._spec, reader_func)
    attrs = {"reader_func": reader, "shard_func": sharder, "compression": _compression(compression, "AUTO")}
    made = source._then("SnapshotDatasetV2", local_paths(path, "path"), reader, sharder, name=name, **attrs)
    return made if shard_func else made.map(lambda _, element: element)
