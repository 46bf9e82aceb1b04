"""Every op of the loaded library as a function, made on first use: `ops.MatMul(a, b, transpose_a=True)`.

Inputs are positional, in the order of the op's definition; attrs and `name` are keywords. An attr that
is None takes its default. The result is a tensor, a list for a list output, a named tuple for several
outputs, and for none the operation (None when it ran eagerly).
"""

from collections.abc import Callable
from typing import Any


def __getattr__(name: str) -> Callable[..., Any]:
    from tfbind._core import entry, opdef

    definition = None if name.startswith("__") else opdef.find(name)
    if definition is None:
        raise AttributeError(f"The TensorFlow library in use has no op named {name!r}.")
    return globals().setdefault(name, entry.entry_point(definition))
