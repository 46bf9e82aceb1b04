"""The interfaces of the upper layers' objects that a thread's state holds: graphs, tapes and strategies."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias

Tensor: TypeAlias = Any  # the class belongs to a higher layer


class GraphBuilder(Protocol):
    """Receives the ops of a thread that builds instead of running."""

    def _add_op(self, plan: Any, inputs: Sequence[Tensor], name: str | None) -> Any:
        """Add one op and return it, with its flat `outputs`. Inputs may be eager or from an outer graph."""

    def _add_constant(self, value: Tensor, name: str | None) -> Tensor:
        """Add a constant that holds `value`."""

    def device(self, device_name_or_function: Any) -> AbstractContextManager[Any]:
        """A scope that places the ops added in it."""


class Recorder(Protocol):
    """Is told of each op after it has been run or built: a tape, or a forward accumulator.

    If `_native_log` is the address of a native log, C records eager ops there without calling `_record`.
    """

    def _record(
        self, plan: Any, inputs: Sequence[Tensor], outputs: Sequence[Tensor], rule: Any = None
    ) -> None:
        """Note one op. `rule` stands in for the registered gradient, for calls and custom gradients."""

    def _variable_read(self, variable: Any) -> bool | None:
        """Note that a trainable variable is about to be read. True says that the read will be recorded."""

    def _watches(self, tensor: Tensor) -> bool:
        """Whether an op on `tensor` would be recorded."""


class Distribution(Protocol):
    """A thread's context under a distribution strategy. Each such context gets its own traces."""

    strategy: Any
    replicas: int
    replica: int  # this process's number among them
    in_replica: bool  # inside `run`, as opposed to only `scope`
    in_fit: bool  # in a Keras step, which must match one process running the whole batch

    def across(self) -> AbstractContextManager[Any]:
        """A cross-replica scope, in which an update goes to this process's copy without aggregation."""

    def adopt(self, variable: Any, value: Tensor) -> Tensor:
        """Register a new variable, which may set its `_copies`, and return its initial value."""

    def scaled(self, mean: Tensor) -> Tensor:
        """This replica's part of a mean over the whole batch, from the mean over its own rows."""

    def unscaled(self, part: Tensor) -> Tensor:
        """The reverse of `scaled`."""

    def total(self, part: Tensor) -> Tensor:
        """The sum over the replicas, with a gradient."""

    def whole(self, count: Tensor) -> Tensor:
        """The divisor for the sum over this replica's rows, so that `scaled` makes a weighted mean of it."""

    def sum_gradients(self, grads: Sequence[Any], variables: Sequence[Any]) -> list[Any]:
        """The sums over all replicas."""
