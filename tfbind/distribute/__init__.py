"""Training in several processes, on one machine or many. See docs/several_machines.md."""

from typing import TYPE_CHECKING

from tfbind._namespaces import serve_lazily
from tfbind.distribute._context import ReplicaContext
from tfbind.distribute._options import InputContext, ReduceOp
from tfbind.distribute._strategies import (
    MirroredStrategy,
    MultiWorkerMirroredStrategy,
    OneDeviceStrategy,
    get_replica_context,
    get_strategy,
    has_strategy,
    in_cross_replica_context,
)
from tfbind.distribute._strategy import Strategy, StrategyExtended

if TYPE_CHECKING:
    from tfbind.distribute import cluster_resolver as cluster_resolver
    from tfbind.distribute import experimental as experimental

__all__ = [
    "InputContext",
    "MirroredStrategy",
    "MultiWorkerMirroredStrategy",
    "OneDeviceStrategy",
    "ReduceOp",
    "ReplicaContext",
    "Strategy",
    "StrategyExtended",
    "get_replica_context",
    "get_strategy",
    "has_strategy",
    "in_cross_replica_context",
]

serve_lazily(__name__)
