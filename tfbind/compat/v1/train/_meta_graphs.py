"""MetaGraphDef: a graph with its collections and its saver, to and from a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tfbind._graph.default import get_default_graph
from tfbind._graph.importing import import_graph_def
from tfbind._graph.operation import Operation
from tfbind._graph.tensor_protos import list_strings
from tfbind._native import protos
from tfbind._native.library import version
from tfbind._runtime.state import local
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.io._paths import local_path
from tfbind.train._options import refuse
from tfbind.train._staging import write_file

if TYPE_CHECKING:
    from tfbind.compat.v1.train._saver import Saver

_OF_VARIABLES = """variables trainable_variables local_variables model_variables moving_average_variables
global_step metric_variables""".split()


def _add_collection(saved: Any, key: str, items: list[Any]) -> None:
    """Add a collection, unless it holds objects for which the format has no form."""

    def all_are(*kinds: type) -> bool:
        return all(isinstance(item, kinds) for item in items)

    if key in _OF_VARIABLES and all_are(Variable):
        saved[key].bytes_list.value.extend(item.to_proto().SerializeToString() for item in items)
    elif key == "savers":
        saved[key].bytes_list.value.extend(item.as_saver_def().SerializeToString() for item in items)
    elif all_are(Tensor, Operation, Variable):
        saved[key].node_list.value.extend(item.name for item in items)
    elif all_are(str, bytes):
        saved[key].bytes_list.value.extend(x.encode() if isinstance(x, str) else x for x in items)
    elif all_are(int):
        saved[key].int64_list.value.extend(items)
    elif all_are(int, float):
        saved[key].float_list.value.extend(items)


def _ours(message: Any, kind: Any) -> Any:
    return kind.FromString(message.SerializeToString())


def export_meta_graph(
    filename: Any = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Sequence[str] | None = None,
    as_text: bool = False,
    graph: Any = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    **kwargs: Any,
) -> Any:
    """The MetaGraphDef of a graph, which is also written to `filename` if that is given."""
    refuse(
        export_scope=export_scope,
        clear_extraneous_savers=clear_extraneous_savers,
        save_debug_info=save_debug_info,
        **dict.fromkeys(kwargs, True),
    )
    if graph is None and local.graph is None:
        raise RuntimeError("There is no graph to export while executing eagerly.")
    graph = graph or get_default_graph()
    proto = protos.MetaGraphDef(
        graph_def=_ours(graph_def, protos.GraphDef) if graph_def else graph.as_graph_def(add_shapes=True),
        meta_info_def=meta_info_def and _ours(meta_info_def, protos.MetaGraphDef.MetaInfoDef),
        saver_def=saver_def and _ours(saver_def, protos.SaverDef),
    )
    list_strings(proto.graph_def)
    if strip_default_attrs:
        from tfbind.saved_model._serving import strip_defaults  # late: sessions never load tracing

        strip_defaults(proto)
    proto.meta_info_def.tensorflow_version = version
    for node in proto.graph_def.node if clear_devices else ():
        node.device = ""
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        if items := graph.get_collection(key):
            _add_collection(proto.collection_def, key, items)
    if filename is not None:
        write_file(local_path(filename), str(proto).encode() if as_text else proto.SerializeToString())
    return proto


def _read(path: str) -> Any:
    from tfbind.saved_model._files import read_proto

    if not os.path.isfile(path):
        raise OSError(f"The meta graph {path} is missing.")
    try:
        proto = read_proto(path, protos.MetaGraphDef, as_text=False)
    except OSError as error:
        try:
            proto = read_proto(path, protos.MetaGraphDef, as_text=True)
        except OSError:
            raise error from None
    if not proto.HasField("graph_def"):
        raise OSError(f"{path} is truncated or corrupt: it holds no graph.")
    return proto


def _import_collections(graph: Any, proto: Any, scope: str) -> None:
    from tfbind.compat.v1.train._saver import Saver

    variables: dict[bytes, Variable] = {}
    for key, saved in sorted(proto.collection_def.items()):
        kind = saved.WhichOneof("kind")
        for item in getattr(saved, kind).value if kind else ():
            if kind == "node_list":
                item = graph.as_graph_element(scope + item)
            elif key in _OF_VARIABLES:
                described = protos.VariableDef.FromString(item)
                if described.variable_name not in variables:
                    variables[described.variable_name] = Variable.from_proto(described, scope[:-1])
                item = variables[described.variable_name]
            elif key == "savers":
                item = Saver.from_proto(protos.SaverDef.FromString(item), scope[:-1])
            graph.add_to_collection(key, item)


def import_into_scope(proto: Any, clear_devices: bool, scope: str | None, **kwargs: Any) -> str:
    """Add the nodes and collections to the default graph, and return the prefix that their names got."""
    if local.graph is None:
        raise RuntimeError("A meta graph is imported into a graph, so it cannot be while executing eagerly.")
    refuse(**dict.fromkeys(kwargs.keys() - {"input_map"}, True))
    graph = get_default_graph()
    for node in proto.graph_def.node if clear_devices else ():
        node.device = ""
    if scope:
        with graph.name_scope(scope) as prefix:
            pass
    else:
        prefix = f"{graph.get_name_scope()}/".lstrip("/")
    taken = [node.name for node in proto.graph_def.node if prefix + node.name in graph._by_name]
    if taken:
        raise ValueError(f"The graph has a node {taken[0]!r} already. Use a new graph, or an `import_scope`.")
    import_graph_def(proto.graph_def, name=prefix, **kwargs)
    _import_collections(graph, proto, prefix)
    return prefix


def import_meta_graph(
    meta_graph_or_file: Any, clear_devices: bool = False, import_scope: str | None = None, **kwargs: Any
) -> Saver | None:
    """Add a saved graph to the default graph, and return its Saver, or None if it has no variables."""
    from tfbind.compat.v1.train._saver import Saver

    if hasattr(meta_graph_or_file, "SerializeToString"):
        proto = _ours(meta_graph_or_file, protos.MetaGraphDef)
    else:
        proto = _read(local_path(meta_graph_or_file))
    prefix = import_into_scope(proto, clear_devices, import_scope, **kwargs)
    if proto.HasField("saver_def"):
        return Saver.from_proto(proto.saver_def, prefix[:-1])
    variables = [x for x in get_default_graph().get_collection("variables") if x.name.startswith(prefix)]
    return Saver({x.op.name.removeprefix(prefix): x for x in variables}) if variables else None
