"""The tasks that train together, checked, and the address that this one listens on."""

from __future__ import annotations

import errno
import ipaddress
import os
import re
import socket
from typing import Any, NamedTuple

from tfbind._native import errors
from tfbind.distribute._sockets import mapped
from tfbind.train._cluster_spec import ClusterSpec

LISTEN_VARIABLE = "TFBIND_LISTEN_ADDRESS"
_ADDRESS = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+):(\d{1,5})", re.ASCII)
_ADVICE = f"Check the task's index, or set {LISTEN_VARIABLE} to the address to listen on (0.0.0.0 for all)."


class Task(NamedTuple):
    """One process of a cluster."""

    job: str
    number: int
    host: str
    port: int

    @property
    def name(self) -> str:
        """What the runtime calls it."""
        return f"/job:{self.job}/replica:0/task:{self.number}"

    def __str__(self) -> str:
        return f"{self.job} {self.number} ({self.host}:{self.port})"


def tasks_of(resolver: Any) -> tuple[list[Task], int]:
    """The tasks that train, the chief first, and this one's place among them. None if it is on its own."""
    cluster, job, number = ClusterSpec(resolver.cluster_spec()), resolver.task_type, resolver.task_id
    source = "TF_CONFIG" if type(resolver).__name__.startswith("TFConfig") else "The cluster resolver"
    if not cluster and (job not in (None, "chief", "worker") or number):
        raise ValueError(f"{source} names task {number} of {job!r}, but no cluster.")
    if not cluster or job == "evaluator":
        return [], 0
    if unknown := sorted(set(cluster.jobs) - {"chief", "worker", "evaluator"}):
        raise ValueError(
            f"{source} has the jobs {unknown}, but only chief, worker and evaluator can be used."
        )
    if resolver.rpc_layer not in (None, "grpc"):
        raise ValueError(f"{source} has the `rpc_layer` {resolver.rpc_layer!r}, but only grpc is supported.")
    tasks = []
    for kind in filter(cluster.jobs.__contains__, ("chief", "worker")):
        for at in cluster.task_indices(kind):
            address = cluster.task_address(kind, at)
            found = _ADDRESS.fullmatch(address)
            if not found or not 0 < int(found[2]) < 65536:
                raise ValueError(
                    f'{source} gives {kind} {at} the address {address!r}, which is not "host:port".'
                )
            tasks.append(Task(kind, at, found[1], int(found[2])))
    if sum(task.job == "chief" for task in tasks) > 1:
        raise ValueError(f"{source} has several chiefs, but there can be only one.")
    if len({task[2:] for task in tasks}) < len(tasks):
        raise ValueError(f"{source} gives several tasks the same address.")
    for rank, task in enumerate(tasks):
        if task[:2] == (job, number):
            return tasks, rank
    raise ValueError(
        f"{source} gives this process the task type {job!r} and the index {number!r}, which is none of: "
        f"{', '.join(map(str, tasks))}."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def listening_address(own: Task, tasks: list[Task]) -> ipaddress.IPv6Address | None:
    """The address to listen on, which is checked to be free. None means every interface."""
    chosen = os.environ.get(LISTEN_VARIABLE)
    host = chosen or own.host
    try:
        found = socket.getaddrinfo(host.strip("[]"), own.port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ValueError(f"The host {host!r} of {own} cannot be resolved ({error}). {_ADVICE}") from None
    family, *_, place = min(found, key=lambda entry: (_is_loopback(str(entry[4][0])), entry[0]))
    address = ipaddress.ip_address(place[0])
    elsewhere = any(task.host != own.host and not _is_loopback(task.host) for task in tasks)
    if address.is_loopback and elsewhere and not chosen:
        raise ValueError(f"Here {own} means {address}, which other machines cannot reach. {_ADVICE}")
    try:
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(place)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise ValueError(
                f"{own} cannot listen on {address}, which is not this machine. {_ADVICE}"
            ) from None
        busy = error.errno == errno.EADDRINUSE
        reason = "is already in use, perhaps by an earlier run" if busy else f"is refused: {error.strerror}"
        raise errors.UnknownError(None, None, f"{own} cannot start: port {own.port} {reason}.") from None
    return None if address.is_unspecified else mapped(address.packed)
