"""Every op of the loaded library, with TensorFlow's keyword names. Wrappers are made on first use."""

from typing import Any

from tfbind._core import opdef, ops

_RENAMED = {"reduction_indices": "axis"}


def __getattr__(name: str) -> Any:
    function = getattr(ops, name)
    inputs = [_RENAMED.get(arg.name, arg.name) for arg in opdef.get(name).inputs]
    return lambda **keywords: function(*[keywords.pop(key) for key in inputs], **keywords)
