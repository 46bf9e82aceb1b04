"""Training in several processes, on one machine or many. See docs/several_machines.md."""

from tfbind._core.namespaces import lazy_attributes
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
from tfbind.distribute._strategy import Strategy

__all__ = [
    "InputContext",
    "MirroredStrategy",
    "MultiWorkerMirroredStrategy",
    "OneDeviceStrategy",
    "ReduceOp",
    "ReplicaContext",
    "Strategy",
    "get_replica_context",
    "get_strategy",
    "has_strategy",
    "in_cross_replica_context",
]
__getattr__ = lazy_attributes(__name__)
