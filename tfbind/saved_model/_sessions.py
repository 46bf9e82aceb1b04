"""What a MetaGraphDef asks of whoever runs its graph: files to feed, a restore, and ops to run first."""

from __future__ import annotations

from typing import Any

from tfbind._native import protos
from tfbind.saved_model import _files
from tfbind.train._checkpoint_files import CheckpointReader


def asset_feeds(folder: str, meta_graph: Any) -> dict[str, str]:
    """The path of each asset, by the name of the tensor that takes it."""
    assets = list(meta_graph.asset_file_def)
    if not assets and "saved_model_assets" in meta_graph.collection_def:
        packed = meta_graph.collection_def["saved_model_assets"].any_list.value
        assets = [protos.AssetFileDef.FromString(item.value) for item in packed]
    return {asset.tensor_info.name: _files.asset_path(folder, asset.filename) for asset in assets}


def initializers(meta_graph: Any) -> list[str]:
    """The names of the ops to run after the restore."""
    if _files.INIT_OP in meta_graph.signature_def:
        return [meta_graph.signature_def[_files.INIT_OP].outputs[_files.INIT_OP].name]
    for key in ("saved_model_main_op", "legacy_init_op", "table_initializer"):
        if key in meta_graph.collection_def:
            return list(meta_graph.collection_def[key].node_list.value)
    return []


def prepare(session: Any, folder: str, meta_graph: Any, scope: str = "") -> None:
    """Restore and initialize a session into whose graph the model has been imported under `scope`."""
    feeds = {scope + name: path for name, path in asset_feeds(folder, meta_graph).items()}
    saver = meta_graph.saver_def
    if saver.restore_op_name:
        with CheckpointReader(_files.variables_prefix(folder))._for_ops() as prefix:
            session.run(scope + saver.restore_op_name, feeds | {scope + saver.filename_tensor_name: prefix})
    session.run([scope + name for name in initializers(meta_graph)], feeds)
