"""Top-level names: graphs."""

from tfbind._graph.folding import get_static_value
from tfbind._graph.graph import Graph
from tfbind._graph.grouping import group, no_op
from tfbind._graph.grouping import tuple_ as tuple
from tfbind._graph.importing import import_graph_def
from tfbind._graph.operation import Operation, is_symbolic_tensor
from tfbind._graph.scopes import (
    control_dependencies,
    get_current_name_scope,
    init_scope,
    inside_function,
    name_scope,
)
from tfbind._graph.tensor_protos import make_ndarray, make_tensor_proto
from tfbind.autodiff._gradients import AggregationMethod, gradients

__all__ = [
    "AggregationMethod",
    "Graph",
    "Operation",
    "control_dependencies",
    "get_current_name_scope",
    "get_static_value",
    "gradients",
    "group",
    "import_graph_def",
    "init_scope",
    "inside_function",
    "is_symbolic_tensor",
    "make_ndarray",
    "make_tensor_proto",
    "name_scope",
    "no_op",
    "tuple",
]
