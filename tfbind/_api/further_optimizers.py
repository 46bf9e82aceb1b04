"""The names of `optimizers` that are Keras's. Asking for one loads Keras."""

from typing import Any

__all__ = "Adafactor Lamb Lion LossScaleOptimizer Muon MultiOptimizer OptimizerMap ScheduleFreeAdamW".split()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from tfbind._hosting.keras import namespace

    return getattr(namespace("optimizers"), name)
