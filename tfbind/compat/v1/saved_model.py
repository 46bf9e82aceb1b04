"""SavedModels to and from a session. Other names are those of `tfbind.saved_model`."""

from __future__ import annotations

import os as _os
import sys as _sys
import typing as _typing

from tfbind._graph.collections import GraphKeys as _Keys
from tfbind._graph.grouping import group as _group
from tfbind._native import protos as _protos
from tfbind.compat._fallback import fall_back as _fall_back
from tfbind.compat.v1.train import _meta_graphs, _saver
from tfbind.io._paths import local_path as _local_path
from tfbind.saved_model import _files, _serving, _sessions

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.saved_model import *  # noqa: F403


def load(
    sess: _typing.Any,
    tags: _typing.Any,
    export_dir: _typing.Any,
    import_scope: str | None = None,
    **saver_kwargs: _typing.Any,
) -> _typing.Any:
    """Import a model into the session's graph, restore and initialize it, and return its MetaGraphDef."""
    folder = _local_path(export_dir)
    meta_graph = _files.read_meta_graph(folder, tags)
    clear_devices = saver_kwargs.pop("clear_devices", False)
    with sess.graph.as_default():
        scope = _meta_graphs.import_into_scope(meta_graph, clear_devices, import_scope, **saver_kwargs)
    _sessions.prepare(sess, folder, meta_graph, scope)
    return meta_graph


def simple_save(
    session: _typing.Any,
    export_dir: _typing.Any,
    inputs: dict[str, _typing.Any],
    outputs: dict[str, _typing.Any],
    legacy_init_op: _typing.Any = None,
) -> None:
    """Write the session's graph and variables as a model whose one signature has these named tensors."""
    graph = session.graph
    with graph.as_default():
        saver = _saver.Saver(allow_empty=True)
        init = legacy_init_op or _group(graph.get_collection(_Keys.TABLE_INITIALIZERS))
        meta_graph = saver.export_meta_graph(clear_devices=True, strip_default_attrs=True)
    meta_graph.meta_info_def.tags.append("serve")
    meta_graph.collection_def["saved_model_main_op"].node_list.value[:] = [init.name]
    signature = _protos.SignatureDef(
        inputs={name: _serving.tensor_info(value) for name, value in inputs.items()},
        outputs={name: _serving.tensor_info(value) for name, value in outputs.items()},
        method_name="tensorflow/serving/predict",
    )
    meta_graph.signature_def["serving_default"].CopyFrom(signature)
    assets: dict[str, str] = {}
    for tensor in graph.get_collection(_Keys.ASSET_FILEPATHS):
        name = _files.add_asset(assets, _os.fsdecode(session.run(tensor)))
        meta_graph.asset_file_def.add(filename=name).tensor_info.name = tensor.name
    with _files.writing(_local_path(export_dir), meta_graph, assets) as prefix:
        if saver.saver_def:
            session.run(saver.saver_def.save_tensor_name, {saver.saver_def.filename_tensor_name: prefix})


# TensorFlow 1 kept the same names in these modules too.
loader = signature_constants = tag_constants = constants = _sys.modules[__name__]

__all__ = ["constants", "load", "loader", "signature_constants", "simple_save", "tag_constants"]
_fall_back(__name__, "tfbind.saved_model", {"load_v2": "saved_model.load"})
