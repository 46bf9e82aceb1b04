"""What a model does differently when it trains on several workers. Alone, all of this does nothing."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tfbind._runtime.state import local

Method = TypeVar("Method", bound=Callable[..., Any])


def team(model: Any = None) -> Any:
    """The strategy whose workers share the batches of this model, or None."""
    place = local.distribution
    if place is not None and place.in_replica:  # the caller does the sharing
        return None
    strategy = getattr(model, "_strategy", None) or (place and place.strategy)
    return strategy if strategy and strategy.num_replicas_in_sync > 1 else None


def is_chief(model: Any) -> bool:
    """Whether this process is the one that writes the model's files."""
    strategy = team(model)
    return strategy is None or not strategy._rank


def in_scope(method: Method) -> Method:
    """A method of a model that runs in the scope of the strategy that the model was made under."""

    @functools.wraps(method)
    def scoped(self: Any, *args: Any, **kwargs: Any) -> Any:
        strategy = team(self)
        with contextlib.nullcontext() if strategy is None else strategy.scope():
            return method(self, *args, **kwargs)

    return cast(Method, scoped)


def chiefs(tensor: Any) -> Any:
    """The chief's value of a tensor."""
    strategy = team()
    return tensor if strategy is None else strategy._group.chiefs(tensor)


def stream_and_marker(x: Any) -> tuple[Any, Any]:
    """What to take batches from, and a wrapper for them if they are one worker's and not whole ones."""
    strategy = team()
    if strategy is None or not hasattr(x, "element_spec"):
        return x, None
    from tfbind.distribute import _input, _shares

    if hasattr(x, "options") and x.options().experimental_distribute.auto_shard_policy.name in (
        "OFF",
        "FILE",
    ):
        x = strategy.experimental_distribute_dataset(x)
    own = isinstance(x, (_input.DistributedDataset, _input.DistributedIterator))
    return getattr(x, "_whole", x), _shares.OwnPart if own else None


def on_share(model: Any, step: Any) -> Any:
    """A step function that takes the whole batch, for one that gets this worker's rows."""
    strategy = team(model)
    if strategy is None:
        return step
    from tfbind.distribute._shares import run_on_share

    return functools.partial(run_on_share, strategy, step)


def overall_logs(model: Any, step: Callable[[Any], Any], data: Any) -> Any:
    """`step(data)`, with logs that cover the rows of all workers."""
    place: Any = local.distribution
    if place is None or not place.in_fit:
        return step(data)

    def state() -> list[Any]:
        return [variable for metric in model.metrics for variable in metric.variables]

    return place.step(lambda: step(data), state, model._metric_results)


def unscaled(loss: Any) -> Any:
    """The loss of this worker's rows, from its part of the loss of the whole batch."""
    return loss if local.distribution is None else local.distribution.unscaled(loss)
