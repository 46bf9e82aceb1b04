"""Strategy: what all strategies do. Each process is one replica, so a replica's value is a plain tensor."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._runtime.blocks import block
from tfbind._runtime.devices import device
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._values import nest
from tfbind.distribute import _reductions
from tfbind.distribute._collectives import Group
from tfbind.distribute._context import Place, ReplicaContext
from tfbind.distribute._options import InputContext, ValueContext


def _refuse(options: Any) -> None:
    if options is not None:
        raise ValueError("`options` is not supported.")


class StrategyExtended:
    """`Strategy.extended`: what the authors of optimizers use."""

    def __init__(self, strategy: Strategy) -> None:
        self._strategy = strategy

    @property
    def worker_devices(self) -> tuple[str, ...]:
        """The device of this process's one replica."""
        return (str(self._strategy._device or "/device:CPU:0"),)

    def colocate_vars_with(self, colocate_with_variable: Any) -> contextlib.AbstractContextManager[Any]:
        """A scope whose new variables are on the device of this one."""
        return device(colocate_with_variable.device or None)

    def update(
        self, var: Any, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, group: bool = True
    ) -> Any:
        """`fn(var, *args, **kwargs)` on this process's copy. Without `group`, a tuple of that one result."""
        place = local.distribution
        with contextlib.nullcontext() if place is None else place.across():
            result = fn(var, *args, **(kwargs or {}))
        return result if group else (result,)

    def call_for_each_replica(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None) -> Any:
        """The same as `Strategy.run`."""
        return self._strategy.run(fn, args, kwargs)


class Strategy:
    """The base of strategies."""

    cluster_resolver: Any = None
    _shares: Any = None  # the places of steps over a shared batch

    def __init__(self, group: Group | None = None, device_name: Any = None) -> None:
        self._group, self._device = group, device_name
        self._rank = group.rank if group else 0
        self._across, self._replica = Place(self, False), Place(self, True)
        self.extended = StrategyExtended(self)
        self._replica_context = ReplicaContext(self, self._rank)

    @property
    def num_replicas_in_sync(self) -> int:
        """How many replicas train together."""
        return self._group.size if self._group else 1

    @block
    def _at(self, place: Place) -> Iterator[Strategy]:
        with place.entered(), contextlib.nullcontext() if self._device is None else device(self._device):
            yield self

    def scope(self) -> contextlib.AbstractContextManager[Strategy]:
        """A scope whose new variables exist on every replica, and start with the chief's values."""
        return self._at(self._across)

    def _require_outside_replica(self, method: str) -> None:
        if local.distribution is not None and local.distribution.in_replica:
            raise RuntimeError(
                f"`{method}` cannot be called inside `run`. There, use `get_replica_context()` and its "
                "`all_reduce`, `all_gather` or `merge_call`."
            )

    def run(self, fn: Callable[..., Any], args: Any = (), kwargs: Any = None, options: Any = None) -> Any:
        """Call `fn` as this process's replica. In it, optimizers sum their gradients over all replicas."""
        _refuse(options)
        self._require_outside_replica("run")
        if not isinstance(args, (list, tuple)):
            raise ValueError(f"`args` must be a list or a tuple, but is a {type(args).__name__}.")
        with self._at(self._replica):
            return converted_in_trace(fn)(*args, **(kwargs or {}))

    def reduce(self, reduce_op: Any, value: Any, axis: Any) -> Any:
        """The sum or mean of a nest over the replicas, and along `axis` too unless that is None."""
        self._require_outside_replica("reduce")
        if axis is None:
            return _reductions.all_reduce(self._group, reduce_op, value)
        return nest.map_structure(lambda x: _reductions.reduce_along(self._group, reduce_op, x, axis), value)

    def gather(self, value: Any, axis: int) -> Any:
        """The replicas' tensors joined along `axis`, for each tensor in a nest."""
        self._require_outside_replica("gather")
        return nest.map_structure(lambda leaf: _reductions.gather(self._group, leaf, axis), value)

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        """The values of this process's replicas, of which there is one."""
        return (value,)

    def experimental_distribute_values_from_function(self, value_fn: Callable[[ValueContext], Any]) -> Any:
        """`value_fn(context)` for this process's replica."""
        return value_fn(ValueContext(self._rank, self.num_replicas_in_sync))

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        """This replica's part of each batch of a dataset that every worker has."""
        from tfbind.distribute import _input

        _refuse(options)
        return _input.split(self._group, dataset)

    def distribute_datasets_from_function(
        self, dataset_fn: Callable[[InputContext], Any], options: Any = None
    ) -> Any:
        """The dataset that `dataset_fn(context)` makes for this worker, with empty batches until all end."""
        from tfbind.distribute import _input

        _refuse(options)
        count = self.num_replicas_in_sync
        return _input.in_step(self._group, dataset_fn(InputContext(count, self._rank, count)))

    def __deepcopy__(self, memo: Any) -> Strategy:
        return self
