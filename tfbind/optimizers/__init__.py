"""Keras 3's optimizers, on TensorFlow's fused update ops."""

from typing import TYPE_CHECKING, Any

from tfbind._namespaces import load, serve_lazily
from tfbind.optimizers import _configs, schedules
from tfbind.optimizers._adam import Adam, Adamax, AdamW, Nadam
from tfbind.optimizers._adaptive import Adadelta, Adagrad, Ftrl, RMSprop
from tfbind.optimizers._optimizer import Optimizer
from tfbind.optimizers._sgd import SGD

if TYPE_CHECKING:
    from tfbind.keras.optimizers import Adafactor as Adafactor
    from tfbind.keras.optimizers import Lamb as Lamb
    from tfbind.keras.optimizers import Lion as Lion
    from tfbind.keras.optimizers import LossScaleOptimizer as LossScaleOptimizer
    from tfbind.keras.optimizers import MultiOptimizer as MultiOptimizer
    from tfbind.keras.optimizers import Muon as Muon
    from tfbind.keras.optimizers import OptimizerMap as OptimizerMap
    from tfbind.keras.optimizers import ScheduleFreeAdamW as ScheduleFreeAdamW

_FURTHER = "tfbind._api.further_optimizers"
_CLASSES = {cls.__name__: cls for cls in (SGD, Adadelta, Adagrad, Adam, AdamW, Adamax, Ftrl, Nadam, RMSprop)}
_CLASSES |= {name.lower(): cls for name, cls in _CLASSES.items()}


def serialize(optimizer: Optimizer) -> dict[str, Any]:
    """The optimizer's settings as Keras describes them in a file."""
    return _configs.describe(optimizer, "keras.optimizers")


def deserialize(config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Optimizer:
    """The optimizer for what `serialize` gave."""
    known, name = _CLASSES, str(config.get("class_name")) if isinstance(config, dict) else ""
    for further in load(_FURTHER).__all__:
        if name in (further, further.lower()):
            known = {name: getattr(load(_FURTHER), further)}
    return _configs.rebuild(config, known, custom_objects, "an optimizer")


def get(identifier: Any) -> Any:
    """The optimizer for a name such as "adam", a description, or itself. None stays None."""
    if identifier is None or hasattr(identifier, "apply_gradients"):
        return identifier
    if isinstance(identifier, str):
        identifier = {"class_name": identifier.lower() if identifier.lower() in _CLASSES else identifier}
    return deserialize(identifier)


__all__ = [
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "Ftrl",
    "Nadam",
    "Optimizer",
    "RMSprop",
    "deserialize",
    "get",
    "schedules",
    "serialize",
]
serve_lazily(__name__, [_FURTHER])
