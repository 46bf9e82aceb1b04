"""Layers and metrics in a graph for sessions, which runs only what a fetch needs."""

from __future__ import annotations

import functools
from typing import Any

from tfbind._hosting.keras.amending import amends, around
from tfbind._runtime.state import local
from tfbind._tracing import effects


def _is_for_sessions() -> bool:
    return local.graph is not None and not local.graph.building_function


@amends("metrics.metric")
def _metric_in_sessions(module: Any) -> None:
    @around(module.Metric, "__call__")
    def call(original: Any, *args: Any, **kwargs: Any) -> Any:
        work = functools.partial(original, *args, **kwargs)
        return effects.in_order(work, "metric") if _is_for_sessions() else work()


@amends("layers.layer")
def _layer_in_sessions(module: Any) -> None:
    """A layer's results wait for its assignments, which no fetch would run."""
    original = module.Layer.__call__

    @functools.wraps(original)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        graph: Any = local.graph
        if graph is None or graph.building_function:
            return original(self, *args, **kwargs)
        since = graph.version
        return effects.after_updates(
            original(self, *args, **kwargs), graph, since, ("_keras_mask", "_keras_logits")
        )

    module.Layer.__call__ = call
