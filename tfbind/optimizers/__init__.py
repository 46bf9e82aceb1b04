"""Keras 3's optimizers, on TensorFlow's fused update ops."""

from typing import Any

from tfbind import _configs
from tfbind._namespaces import serve_lazily
from tfbind.optimizers import schedules
from tfbind.optimizers._adam import Adam, Adamax, AdamW, Nadam
from tfbind.optimizers._adaptive import Adadelta, Adagrad, Ftrl, RMSprop
from tfbind.optimizers._optimizer import Optimizer
from tfbind.optimizers._sgd import SGD

_CLASSES = {cls.__name__: cls for cls in (SGD, Adadelta, Adagrad, Adam, AdamW, Adamax, Ftrl, Nadam, RMSprop)}
_CLASSES |= {name.lower(): cls for name, cls in _CLASSES.items()}


def serialize(optimizer: Optimizer) -> dict[str, Any]:
    """The optimizer's settings as Keras describes them in a file."""
    return _configs.describe(optimizer, "keras.optimizers")


def deserialize(config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Optimizer:
    """The optimizer for what `serialize` gave."""
    return _configs.rebuild(config, _CLASSES, custom_objects, "an optimizer")


def get(identifier: Any) -> Any:
    """The optimizer for a name such as "adam", a description, or itself. None stays None."""
    if identifier is None or isinstance(identifier, Optimizer):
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
serve_lazily(__name__)
