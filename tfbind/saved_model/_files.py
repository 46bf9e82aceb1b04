"""The folder of a SavedModel."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.message import DecodeError

from tfbind._native import errors, protos
from tfbind._native.library import version
from tfbind.io._paths import accessing, local_path
from tfbind.train._checkpoint_files import remove_stale
from tfbind.train._staging import staged

INIT_OP = "__saved_model_init_op"
_PROGRAM = "saved_model.pb"


def contains_saved_model(export_dir: Any) -> bool:
    """Whether the folder has a `saved_model.pb` or a `saved_model.pbtxt`."""
    path = os.path.join(local_path(export_dir), _PROGRAM)
    return os.path.exists(path) or os.path.exists(f"{path}txt")


def variables_prefix(folder: str) -> str:
    """The prefix of the folder's checkpoint."""
    return os.path.join(folder, "variables", "variables")


def asset_path(folder: str, filename: str) -> str:
    """The path of one of the folder's assets, which must be there."""
    path = os.path.abspath(os.path.join(folder, "assets", filename))
    if not os.path.exists(path):
        raise errors.NotFoundError(None, None, f"The asset {path} of the SavedModel is missing.")
    return path


def add_asset(assets: dict[str, str], path: str) -> str:
    """Enter a file into `assets` under a name that no other file has there, and return that name."""
    name = os.path.basename(os.path.normpath(path))
    while assets.setdefault(name, path) != path:
        name = f"{len(assets)}_{name}"
    return name


def read_proto(path: str, message: Any, as_text: bool) -> Any:
    """The message in a file. An OSError names the file if it is not one."""
    with accessing(path), open(path, "rb") as stream:
        data = stream.read()
    faults: tuple[type[Exception], ...] = (DecodeError, UnicodeError)
    try:
        if not as_text:
            return message.FromString(data)
        from google.protobuf import text_format

        faults += (text_format.ParseError,)
        return text_format.Parse(data.decode(), message())
    except faults as error:
        raise OSError(f"{path} is truncated or corrupt: {error}") from None


def read_meta_graph(folder: str, tags: Any) -> Any:
    """The MetaGraphDef with exactly these tags. With None, the only one."""
    path = os.path.join(folder, _PROGRAM)
    if not contains_saved_model(folder):
        raise OSError(f"There is no SavedModel at {folder}: {path} is missing.")
    path += "" if os.path.exists(path) else "txt"
    graphs = read_proto(path, protos.SavedModel, path.endswith("txt")).meta_graphs
    if not graphs:
        raise OSError(f"{path} is truncated or corrupt: it holds no graph.")
    offered = [sorted(graph.meta_info_def.tags) for graph in graphs]
    if tags is None:
        if len(graphs) > 1:
            raise ValueError(f"{path} holds several graphs, so `tags` must be one of {offered}.")
        return graphs[0]
    wanted = sorted({tags} if isinstance(tags, str) else set(tags))
    if wanted not in offered:
        error = ValueError if graphs[0].HasField("object_graph_def") else RuntimeError
        raise error(f"{path} has no graph with the tags {wanted}, but only {offered}.")
    return graphs[offered.index(wanted)]


@contextlib.contextmanager
def writing(folder: str, meta_graph: Any, assets: Mapping[str, str]) -> Iterator[str]:
    """A scope that gives the prefix for the variables. The whole model then replaces any that is there.

    `assets` has the path of each file by its name in the model.
    """
    meta_graph.meta_info_def.tensorflow_version = version
    model = protos.SavedModel(saved_model_schema_version=1, meta_graphs=[meta_graph])
    with staged(folder, _PROGRAM) as new:
        for name in ("assets", "variables"):
            os.mkdir(os.path.join(new, name))
        for name, path in assets.items():
            copy: Any = shutil.copytree if os.path.isdir(path) else shutil.copyfile
            copy(path, os.path.join(new, "assets", name))
        with open(os.path.join(new, _PROGRAM), "wb") as stream:
            stream.write(model.SerializeToString(deterministic=True))
        yield variables_prefix(new)
        written = os.listdir(os.path.join(new, "variables"))
    remove_stale(variables_prefix(folder), written)
    with contextlib.suppress(OSError):
        os.remove(os.path.join(folder, "fingerprint.pb"))  # it is of the model that was here
    with contextlib.suppress(OSError):
        os.mkdir(os.path.join(folder, "assets"))
