"""The plain values that strategies take and hand out."""

from __future__ import annotations

import enum
import math
import numbers
import os
from dataclasses import dataclass
from typing import Any, TypeVar

TIMEOUT_VARIABLE = "TFBIND_CLUSTER_TIMEOUT"
_DEFAULT_TIMEOUT = "600"
E = TypeVar("E", bound=enum.Enum)


class ReduceOp(enum.Enum):
    """How the values of the replicas are combined."""

    SUM = "SUM"
    MEAN = "MEAN"


class CommunicationImplementation(enum.Enum):
    """What carries collective ops. NCCL is for GPUs, and without them the runtime uses its ring."""

    AUTO = "AUTO"
    RING = "RING"
    NCCL = "NCCL"


def member(kind: type[E], value: Any) -> E:
    """A member of an enumeration, for itself or its name in any case."""
    return kind(value.upper() if isinstance(value, str) else value)


def _default_timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise ValueError(f"{TIMEOUT_VARIABLE} must be a number of seconds, or 0 for no limit, not {text!r}.")
    return seconds


@dataclass
class CommunicationOptions:
    """The size of a pack of gradients, and how long to wait for other workers. A timeout of 0 never ends."""

    bytes_per_pack: int = 0
    timeout_seconds: float | None = None
    implementation: CommunicationImplementation = CommunicationImplementation.AUTO

    def __post_init__(self) -> None:
        self.implementation = member(CommunicationImplementation, self.implementation)
        for name, value in ("bytes_per_pack", self.bytes_per_pack), ("timeout_seconds", self.timeout_seconds):
            if value is not None and not (isinstance(value, numbers.Real) and float(value) >= 0):
                raise ValueError(f"`{name}` must be a number that is not negative, but got {value!r}.")


def merged(options: Any, outer: CommunicationOptions | None = None) -> CommunicationOptions:
    """What `options` sets, and for the rest `outer` or the defaults."""
    options = CommunicationOptions() if options is None else options
    if not isinstance(options, CommunicationOptions):
        raise TypeError(f"The options must be a CommunicationOptions, but got {options!r}.")
    timeout, implementation = options.timeout_seconds, options.implementation
    if outer is None:
        return CommunicationOptions(
            options.bytes_per_pack, _default_timeout() if timeout is None else timeout, implementation
        )
    return CommunicationOptions(
        options.bytes_per_pack or outer.bytes_per_pack,
        outer.timeout_seconds if timeout is None else timeout,
        outer.implementation if implementation is CommunicationImplementation.AUTO else implementation,
    )


@dataclass(frozen=True)
class InputContext:
    """Tells a function that makes a worker's dataset which worker it is for."""

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        """One replica's part of a batch, which must divide evenly."""
        size, left = divmod(global_batch_size, self.num_replicas_in_sync)
        if left:
            raise ValueError(
                f"A batch of {global_batch_size} does not divide among {self.num_replicas_in_sync} replicas."
            )
        return size


@dataclass(frozen=True)
class ValueContext:
    """Tells a function that makes a replica's value which replica it is for."""

    replica_id_in_sync_group: int = 0
    num_replicas_in_sync: int = 1
