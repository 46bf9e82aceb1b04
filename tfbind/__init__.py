"""TensorFlow's kernels, names and results through its C API: `import tfbind as tf`."""

import typing as _typing

from tfbind import _moved_modules, _namespaces
from tfbind._dispatch import opdef as _opdef
from tfbind._dispatch import slicing as _slicing
from tfbind._native.library import version as __version__  # TensorFlow's, which is what scripts check
from tfbind._runtime import at_exit as _at_exit  # now, so that it runs after what the program registers
from tfbind._runtime import hooks as _hooks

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
    "hosting",
    "data",
    "ragged",
]
_SOURCES = [f"tfbind._api.{family}" for family in _FAMILIES]


def _control_flow() -> _hooks.ControlFlow:
    from tfbind import _tracing

    return _tracing


def _op_function(name: str) -> _typing.Any:
    from tfbind._dispatch import op_functions

    definition = _opdef.find(name)
    return definition and op_functions.function_for(definition)


_hooks.control_flow, _hooks.op_function, _hooks.getitem = _control_flow, _op_function, _slicing.getitem
_hooks.ragged_functions = lambda: _namespaces.load("tfbind.ragged._table")
_hooks.compiled_once_repeated = lambda plan: _namespaces.load("tfbind._replay.single_ops").CompiledLater(plan)
_hooks.stacked_rows = lambda *args: _namespaces.load("tfbind._vectorize.mapping").stacked_rows(*args)
_moved_modules.install()

__getattr__ = _namespaces.lazy_attributes(__name__, _SOURCES)
__dir__ = _namespaces.lazy_listing(__name__, _SOURCES)
