"""Every op of the loaded library as a function, made on first use: `ops.MatMul(a, b, transpose_a=True)`.

Inputs are positional, in the order of the op's definition; attrs and `name` are keywords. An attr that
is None takes its default. The result is a tensor, a list for a list output, a named tuple for several
outputs, and for none the operation (None when it ran eagerly).
"""

import typing  # not `from typing import Any`, which would hide the op Any
from collections.abc import Callable

from tfbind._runtime import hooks


def __getattr__(name: str) -> Callable[..., typing.Any]:
    function = None if name.startswith("__") else hooks.op_function(name)
    if function is None:
        raise AttributeError(f"The TensorFlow library in use has no op named {name!r}.")
    return globals().setdefault(name, function)
