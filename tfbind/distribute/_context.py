"""Where a thread is under a strategy: inside its replica, or looking across all of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfbind._runtime.blocks import block
from tfbind._runtime.state import local
from tfbind._values import nest
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.distribute import _reductions
from tfbind.distribute._variables import adopt


class Place:
    """Fulfils `protocols.Distribution`. A strategy has one for `scope` and one for `run`."""

    in_fit = False

    def __init__(self, strategy: Any, in_replica: bool) -> None:
        self.strategy, self.in_replica = strategy, in_replica
        self.group = strategy._group
        self.replicas: int = strategy.num_replicas_in_sync
        self.replica: int = 0 if self.group is None else self.group.rank

    @block
    def entered(self) -> Iterator[Any]:
        """A scope in which the thread is here."""
        outer = local.distribution
        if outer is not None and outer.strategy is not self.strategy:
            raise RuntimeError("One strategy cannot be used inside the scope of another.")
        local.distribution = self
        try:
            yield self.strategy
        finally:
            local.distribution = outer

    def across(self) -> Any:
        return self.strategy._across.entered()

    def adopt(self, variable: Any, value: Tensor) -> Tensor:
        return value if self.group is None else adopt(self.group, variable, value)

    def scaled(self, mean: Tensor) -> Tensor:
        return mean if self.group is None else mean / self.replicas

    def unscaled(self, part: Tensor) -> Tensor:
        return part if self.group is None else part * self.replicas

    def total(self, part: Tensor) -> Tensor:
        return _reductions.all_reduce(self.group, "SUM", part)

    def whole(self, count: Tensor) -> Tensor:
        return count

    def sum_gradients(self, grads: Sequence[Any], variables: Sequence[Any]) -> list[Any]:
        if self.group is None:
            return list(grads)
        for variable in variables:
            if variable._copies is None:
                raise ValueError(
                    f"{getattr(variable, 'path', variable.name)} was made outside `strategy.scope()`, so "
                    "each worker has its own values. Make the model and its variables inside the scope."
                )
        return self.group.sum_all(grads, [variable.shape for variable in variables])


class ReplicaContext:
    """What a replica can do together with the others, inside `Strategy.run`."""

    def __init__(self, strategy: Any, replica_id_in_sync_group: int) -> None:
        self.strategy = strategy
        self.num_replicas_in_sync: int = strategy.num_replicas_in_sync
        self._id = replica_id_in_sync_group

    @property
    def replica_id_in_sync_group(self) -> Tensor:
        """This replica's number, from 0."""
        return convert_to_tensor(self._id)

    def _group(self, options: Any) -> Any:
        group = self.strategy._group
        return group and group.with_options(options)

    def all_reduce(self, reduce_op: Any, value: Any, options: Any = None) -> Any:
        """The sum or mean over the replicas of each tensor in a nest. It has a gradient."""
        place = local.distribution
        if place is not None and place.in_fit and getattr(reduce_op, "name", reduce_op) == "SUM":
            return nest.map_structure(place.total, value)  # which leaves out a worker that has no rows
        return _reductions.all_reduce(self._group(options), reduce_op, value)

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        """The replicas' tensors joined along `axis`, for each tensor in a nest. It has a gradient."""
        return nest.map_structure(lambda leaf: _reductions.gather(self._group(options), leaf, axis), value)

    def merge_call(self, merge_fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        """`merge_fn(strategy, *args, **kwargs)`, called outside the replica."""
        with self.strategy._across.entered():
            return merge_fn(self.strategy, *args, **(kwargs or {}))
