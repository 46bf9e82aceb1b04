"""TensorFlow 1's names: `import tfbind.compat.v1 as tf`. Those that did not change are tfbind's own."""

import typing as _typing

import tfbind as _tfbind
from tfbind import __version__
from tfbind._core.namespaces import lazy_listing as _lazy_listing
from tfbind.compat._fallback import falling_back as _falling_back
from tfbind.compat.v1._aliases import ALIASES as _ALIASES

_SOURCES = [
    f"{__name__}.{part}"
    for part in ("_graphs", "_variables", "_variable_scope", "_arrays", "_flow", "_modes")
]
_UNLIKE = ("metrics", "optimizers", "saved_model", "summary")

if _typing.TYPE_CHECKING:
    from tfbind.compat.v1._arrays import *
    from tfbind.compat.v1._flow import *
    from tfbind.compat.v1._graphs import *
    from tfbind.compat.v1._modes import *
    from tfbind.compat.v1._variable_scope import *
    from tfbind.compat.v1._variables import *

__getattr__ = _falling_back(__name__, "tfbind", _ALIASES, _SOURCES, _UNLIKE)


def __dir__() -> list[str]:
    return sorted({*_lazy_listing(__name__, _SOURCES)(), *_ALIASES, *(set(dir(_tfbind)) - set(_UNLIKE))})
