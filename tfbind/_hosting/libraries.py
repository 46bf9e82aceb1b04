"""What single libraries need besides private names."""

from __future__ import annotations

import functools
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

import tfbind as tf
from tfbind._hosting.views import unhosted

_KERAS_2 = """Input Layer Model Sequential activations backend constraints initializers layers models
    optimizers regularizers utils"""


def gets_keras_2(name: str, asker: str) -> bool:
    """Where it is not installed, a program that tries the import should learn that."""
    return "." in name or asker == "tensorflow_probability" or PathFinder.find_spec(name) is not None


@functools.cache
def keras_2(name: str) -> ModuleType:
    """A module of `tf_keras`, which is not hosted. Libraries may register their classes with it."""
    module, part = ModuleType(name), unhosted(name)
    if name == "tf_keras":
        part.utils.get_custom_objects = dict
        for kind in "RandomNormal", "constant", "zeros":  # made as the defaults of parameters
            made = getattr(part.initializers, kind)
            setattr(part.initializers, kind, lambda *_, made=made, **__: made)
        internal = vars(module)["__internal__"] = unhosted("tf_keras.__internal__")
        internal.utils.register_symbolic_tensor_type = lambda _: None
    vars(module).update(__getattr__=functools.partial(getattr, part), __all__=_KERAS_2.split())
    return module


def _unconverted(module: Any, run: Callable[[Any], None]) -> None:
    """Tracing leaves the package's control flow and objects alone."""
    from tfbind._tracing.autograph.conversion import HOSTED
    from tfbind._tracing.object_keys import LIBRARIES

    HOSTED.add(module.__name__)
    LIBRARIES.add(module.__name__)
    run(module)


def _copy_what_exists(module: Any, run: Callable[[Any], None]) -> None:
    """A library's NumPy functions take the docstrings of TensorFlow's, some of which tfbind lacks."""
    run(module)
    copy = module.copy_docstring

    def copy_docstring(name: str, function: Any) -> Any:
        try:
            return copy(name, function)
        except AttributeError:
            return function

    module.copy_docstring = copy_docstring


def _with_tpu_strategy(module: Any, run: Callable[[Any], None]) -> None:
    """A module derives a class from this one, which nobody else should find."""
    vars(tf.distribute)["TPUStrategy"] = unhosted("tf.distribute.TPUStrategy")
    try:
        run(module)
    finally:
        del vars(tf.distribute)["TPUStrategy"]


# By the name of a module: what runs its code, given the module and the usual way.
AMENDMENTS: dict[str, Callable[..., None]] = {
    "sonnet.src.distribute.replicator": _with_tpu_strategy,
    "tensorflow_probability": _unconverted,
    "tensorflow_probability.python.internal.backend.numpy._utils": _copy_what_exists,
}
