"""Finding out what the cluster is, and which of its tasks this process is."""

from __future__ import annotations

import json
import os
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind.train._cluster_spec import ClusterSpec

__all__ = ["ClusterResolver", "SimpleClusterResolver", "TFConfigClusterResolver"]

serve_lazily(__name__)

_EXAMPLE = '{"cluster": {"worker": ["host1:2222", "host2:2222"]}, "task": {"type": "worker", "index": 0}}'


class ClusterResolver:
    """The base of resolvers. A subclass gives `cluster_spec`, and sets `task_type` and `task_id`."""

    task_type: str | None = None
    task_id: int | None = None
    rpc_layer: str | None = None
    environment: str | None = ""
    _master = ""

    def cluster_spec(self) -> ClusterSpec:
        """The cluster."""
        raise NotImplementedError(f"{type(self).__name__} must define `cluster_spec`.")

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        """The address of a task, after the protocol if one is set."""
        address, protocol = self._master, rpc_layer or self.rpc_layer
        if task_type is not None and task_id is not None:
            address = self.cluster_spec().task_address(task_type, task_id)
        return f"{protocol}://{address}" if protocol and address else address


class SimpleClusterResolver(ClusterResolver):
    """A resolver that is told everything."""

    def __init__(
        self,
        cluster_spec: ClusterSpec,
        master: str = "",
        task_type: str | None = None,
        task_id: int | None = None,
        environment: str = "",
        num_accelerators: Any = None,
        rpc_layer: str | None = None,
    ) -> None:
        if not isinstance(cluster_spec, ClusterSpec):
            raise TypeError(f"`cluster_spec` must be a train.ClusterSpec, but got {cluster_spec!r}.")
        if num_accelerators and any(num_accelerators.values()):
            raise ValueError("`num_accelerators` is not supported: each process is one replica.")
        self._cluster, self._master = cluster_spec, master
        self.task_type, self.task_id = task_type, task_id
        self.environment, self.rpc_layer = environment, rpc_layer

    def cluster_spec(self) -> ClusterSpec:
        """The cluster."""
        return self._cluster


def _malformed(reason: str) -> ValueError:
    return ValueError(f"TF_CONFIG is malformed: {reason} It should look like {_EXAMPLE}")


def _read_config() -> dict[str, Any]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
    except ValueError as error:
        raise _malformed(f"it is not JSON ({error}).") from None
    if not isinstance(config, dict):
        raise _malformed("it is not a JSON object.")
    for key in ("cluster", "task"):
        if not isinstance(config.setdefault(key, {}), dict):
            raise _malformed(f'its "{key}" is not an object.')
    return config


class TFConfigClusterResolver(ClusterResolver):
    """Reads the environment variable TF_CONFIG. The arguments take the place of what it says."""

    def __init__(
        self,
        task_type: str | None = None,
        task_id: int | None = None,
        rpc_layer: str | None = None,
        environment: str | None = None,
    ) -> None:
        config = _read_config()
        try:
            self._cluster = ClusterSpec(config["cluster"])
        except TypeError as error:
            raise _malformed(str(error)) from None
        index = config["task"].get("index") if task_id is None else task_id
        if index is not None and not str(index).isdecimal():
            raise _malformed(f'the "index" of its task is {index!r}, not a whole number from 0.')
        self.task_id = None if index is None else int(index)
        self.task_type = config["task"].get("type") if task_type is None else task_type
        self.rpc_layer = rpc_layer or config.get("rpc_layer")
        self.environment = environment

    def cluster_spec(self) -> ClusterSpec:
        """The cluster, which is empty without TF_CONFIG."""
        return self._cluster

    def master(
        self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None
    ) -> str:
        """The address of a task, by default this one. It is empty unless there are several."""
        if sum(map(self._cluster.num_tasks, self._cluster.jobs)) < 2:
            return ""
        return super().master(
            task_type or self.task_type, self.task_id if task_id is None else task_id, rpc_layer
        )
