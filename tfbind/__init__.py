"""TensorFlow's kernels, names and results through its C API: `import tfbind as tf`."""

import typing as _typing

from tfbind._core import namespaces as _namespaces
from tfbind._native.library import version as __version__  # TensorFlow's, which is what scripts check

# Each module of _api lists one family of top-level names. They load in this order until one has the name.
_FAMILIES = [
    "core",
    "array",
    "math",
    "variables",
    "autodiff",
    "library",
    "sparse",
    "graph",
    "tracing",
    "files",
]
_SOURCES = [f"tfbind._api.{family}" for family in _FAMILIES]

if _typing.TYPE_CHECKING:
    from tfbind._api.array import *
    from tfbind._api.autodiff import *
    from tfbind._api.core import *
    from tfbind._api.files import *
    from tfbind._api.graph import *
    from tfbind._api.library import *
    from tfbind._api.math import *
    from tfbind._api.sparse import *
    from tfbind._api.tracing import *
    from tfbind._api.variables import *
else:
    __getattr__ = _namespaces.lazy_attributes(__name__, _SOURCES)
    __dir__ = _namespaces.lazy_listing(__name__, _SOURCES)
