"""Every op of the loaded library, with TensorFlow's keyword names. Wrappers are made on first use."""

from typing import Any as _Any

from tfbind import _raw
from tfbind._dispatch import opdef as _opdef


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return __dir__()
    definition = _opdef.find(name) if name.isidentifier() and name[0].isupper() else None
    if definition is None:
        raise AttributeError(f"The TensorFlow library in use has no op named {name!r}.")
    return globals().setdefault(name, _raw.wrapper_for(definition, name))


def __dir__() -> list[str]:
    return sorted(op.name for op in _opdef.all_definitions() if op.name.isidentifier() and op.name[0] != "_")
