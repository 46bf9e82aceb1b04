"""`tfbind info` and `tfbind inspect`. Files are only read: no graph in them is run."""

from __future__ import annotations

import contextlib
import importlib.metadata
import os
import platform
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from google.protobuf import message, text_format

from tfbind._cli import Failure
from tfbind._native import errors, library, probes, protos
from tfbind._runtime import context, switches
from tfbind._values import dtypes
from tfbind.io._paths import accessing

_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_INTERNAL = ("__saved_model_init_op", "__saved_model_train_op", "_CHECKPOINTABLE_OBJECT_GRAPH")


def show(lines: Iterable[str]) -> None:
    """Print a report. Names come from files, so they must not be able to steer the terminal."""
    text = "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)
    try:
        print(text, flush=True)
    except BrokenPipeError:  # as under `| head`; without this, the flush at exit would complain again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _table(rows: list[list[str]], indent: str = "") -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return (indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def info() -> Iterator[str]:
    """The versions, the library's file, the devices, and which private parts of the library are in use."""
    own = "(not installed as a package)"
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        own = importlib.metadata.version("tfbind")
    rows = [
        ["tfbind", own],
        ["Python", platform.python_version()],
        ["TensorFlow", library.version],
        ["library", library.path],
    ]
    rows += [["device", name] for name, _ in context.devices_of(context.handle())]
    rows.append(["shortcuts", "on" if switches.shortcuts else "off"])
    return _table(
        rows + [["in use" if check() else "not in use", name] for name, check in sorted(all_probes().items())]
    )


def all_probes() -> dict[str, Callable[[], bool]]:
    """The checks for all that rests on more than the public C API. Importing a part registers its own."""
    import tfbind._tracing.callbacks
    import tfbind._tracing.function
    import tfbind.config
    import tfbind.data._record_reader
    import tfbind.debugging
    import tfbind.distribute
    import tfbind.io
    import tfbind.train  # noqa: F401

    return probes.PROBES


def _described(tensor: Any) -> list[str]:
    """The dtype and shape of a TensorInfo."""
    if tensor.HasField("composite_tensor"):
        return [tensor.composite_tensor.type_spec.type_spec_class_name or "composite", ""]
    dtype, shape = dtypes.BY_ENUM.get(tensor.dtype), tensor.tensor_shape
    dims = tuple(None if dim.size < 0 else dim.size for dim in shape.dim)
    return [dtype.name if dtype else "<unknown>", "<unknown>" if shape.unknown_rank else str(dims)]


def _signatures(file: str) -> Iterator[str]:
    with accessing(file), open(file, "rb") as stream:
        data = stream.read()
    try:
        model = (
            text_format.Parse(data, protos.SavedModel())
            if file.endswith("txt")
            else protos.SavedModel.FromString(data)
        )
    except (message.DecodeError, text_format.ParseError, UnicodeError):
        raise Failure(f"{file} is corrupt or cut short: it is no SavedModel message.") from None
    if not model.meta_graphs:
        raise Failure(f"{file} is empty or cut short: it holds no graph.")
    for graph in model.meta_graphs:
        about = graph.meta_info_def
        yield f"SavedModel {os.path.dirname(file) or '.'}, tags: {', '.join(about.tags)}"
        names = sorted(set(graph.signature_def) - set(_INTERNAL))
        if not names:
            yield "no signatures"
        for name in names:
            signature = graph.signature_def[name]
            yield f"signature {name}"
            sides = (("input", signature.inputs), ("output", signature.outputs))
            yield from _table(
                [[side, key, *_described(of[key])] for side, of in sides for key in sorted(of)], "  "
            )


def _variables(prefix: str) -> Iterator[str]:
    from tfbind.train import load_checkpoint

    reader = load_checkpoint(prefix)
    shapes, kinds = reader.get_variable_to_shape_map(), reader.get_variable_to_dtype_map()
    names = sorted(set(shapes) - set(_INTERNAL))
    yield f"Checkpoint {prefix}, variables: {len(names)}"
    yield from _table([[name, kinds[name].name, str(tuple(shapes[name]))] for name in names], "  ")


def _prefix_in(folder: str) -> str:
    from tfbind.train import get_checkpoint_state

    state = get_checkpoint_state(folder)
    if state is not None:
        return state.model_checkpoint_path
    with accessing(folder):
        found = sorted(name.removesuffix(".index") for name in os.listdir(folder) if name.endswith(".index"))
    if not found:
        raise Failure(f"{folder} holds neither a SavedModel nor a checkpoint.")
    if len(found) > 1:
        raise Failure(f"{folder} holds several checkpoints, so name one of them: {', '.join(found)}.", 2)
    return os.path.join(folder, found[0])


def _contents(path: str) -> Iterator[str]:
    prefix = re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", path)
    for candidate in (path, prefix):
        if os.path.isfile(f"{candidate}.index"):
            return _variables(candidate)
    if not os.path.exists(path):
        raise Failure(f"{path} does not exist, and is no checkpoint's prefix.", 2)
    if os.path.isdir(path):
        models = [file for name in _MODEL_FILES if os.path.isfile(file := os.path.join(path, name))]
        return _signatures(models[0]) if models else _variables(_prefix_in(path))
    if os.path.basename(path) in _MODEL_FILES:
        return _signatures(path)
    with contextlib.suppress(errors.DataLossError):  # it may be in the single-file format
        return iter(list(_variables(path)))
    raise Failure(f"{path} is neither a SavedModel nor a checkpoint.")


def contents(path: str) -> list[str]:
    """A checkpoint's variables or a SavedModel's signatures."""
    try:
        return list(_contents(path))
    except errors.OpError as error:
        raise Failure(error.message) from None
    except ValueError as error:
        raise Failure(str(error)) from None
