"""The strategies that users make, and the one that is in force."""

from __future__ import annotations

import contextlib
from typing import Any

from tfbind._runtime.state import local
from tfbind.distribute._context import Place, ReplicaContext
from tfbind.distribute._options import merged
from tfbind.distribute._server import join
from tfbind.distribute._strategy import Strategy
from tfbind.distribute._tasks import tasks_of
from tfbind.distribute.cluster_resolver import TFConfigClusterResolver


class MultiWorkerMirroredStrategy(Strategy):
    """Trains in step with the processes in TF_CONFIG, or alone without it. Make it before any variable."""

    def __init__(self, cluster_resolver: Any = None, communication_options: Any = None) -> None:
        options = merged(communication_options)
        self.cluster_resolver = TFConfigClusterResolver() if cluster_resolver is None else cluster_resolver
        tasks, rank = tasks_of(self.cluster_resolver)
        super().__init__(join(tasks, rank, options) if len(tasks) > 1 else None)


class OneDeviceStrategy(Strategy):
    """One replica, on the given device."""

    def __init__(self, device: Any) -> None:
        super().__init__(None, device)


class MirroredStrategy(Strategy):
    """One replica. For several devices, give each a process and use MultiWorkerMirroredStrategy."""

    def __init__(self, devices: Any = None, cross_device_ops: Any = None) -> None:
        if cross_device_ops is not None:
            raise ValueError("`cross_device_ops` is not supported.")
        if devices is not None and len(devices) != 1:
            raise ValueError(
                f"`devices` must list one device, since a process is one replica, but is {devices!r}. Use "
                "MultiWorkerMirroredStrategy with a process for each."
            )
        super().__init__(None, devices and devices[0])


class _DefaultStrategy(Strategy):
    """What is in force outside every scope. It changes nothing."""

    def _at(self, place: Place) -> Any:  # noqa: ARG002
        return contextlib.nullcontext(self)


_DEFAULT = _DefaultStrategy()


def get_strategy() -> Strategy:
    """The strategy whose `scope` or `run` the thread is in, or else one with a single replica."""
    return _DEFAULT if local.distribution is None else local.distribution.strategy


def has_strategy() -> bool:
    """Whether the thread is in a strategy's `scope` or `run`."""
    return get_strategy() is not _DEFAULT


def in_cross_replica_context() -> bool:
    """Whether the thread is in a strategy's `scope`, and not in `run`."""
    return local.distribution is not None and not local.distribution.in_replica


def get_replica_context() -> ReplicaContext | None:
    """The context of the replica that is running, or None in a `scope` outside `run`."""
    return None if in_cross_replica_context() else get_strategy()._replica_context
