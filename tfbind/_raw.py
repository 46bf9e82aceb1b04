"""Wrappers of ops with TensorFlow's parameters, made from the ops' definitions."""

from __future__ import annotations

import functools
import inspect
import keyword
import os
import re
import types
from collections.abc import Callable
from typing import Any

from tfbind._dispatch import attrs, opdef
from tfbind._dispatch.opdef import OpDef
from tfbind._graph.blocking_ops import WAITING
from tfbind._native import protos
from tfbind._native.handles import call
from tfbind._native.library import ffi, lib
from tfbind._runtime.interrupts import interruptible
from tfbind._runtime.state import local
from tfbind._values import ops

_REDUCTIONS = ("All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum")
_RENAMED: dict[str, dict[str, str]] = {
    **{name: {"reduction_indices": "axis"} for name in _REDUCTIONS},
    "ExpandDims": {"dim": "axis"},
    "Select": {"t": "x", "e": "y"},
    "Split": {"split_dim": "axis"},
    "SplitV": {"split_dim": "axis"},
    "Squeeze": {"squeeze_dims": "axis"},
    "Where": {"input": "condition"},
}
# Where TensorFlow's wrapper has another default than the op.
_DEFAULTS = {"SdcaOptimizer": {"adaptative": True}, "SdcaOptimizerV2": {"adaptive": True}}


def _keyword_for(op: OpDef, name: str) -> str:
    name = _RENAMED.get(op.name, {}).get(name, name)
    return name + "_" if keyword.iskeyword(name) or name == "name" else name


def _as_written(value: Any) -> Any:
    """A default in the form in which a caller would write it."""
    if isinstance(value, list):
        return [_as_written(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float):
        return float(f"{value:.6g}")
    if hasattr(value, "as_list"):
        return None if value.rank is None else value.as_list()
    return value


def _given_attrs(op: OpDef) -> list[Any]:
    """The attrs that the inputs do not imply, those without a default first."""
    given = [attr for name, attr in op.attrs.items() if name not in op.inferred_attrs]
    return sorted(given, key=lambda attr: attr.HasField("default_value"))


def signature_of(op: OpDef) -> inspect.Signature:
    """Inputs, then attrs, then `name`."""
    empty = inspect.Parameter.empty
    defaults: dict[str, Any] = {_keyword_for(op, arg.name): empty for arg in op.inputs}
    for attr in _given_attrs(op):
        optional = attr.HasField("default_value")
        defaults[_keyword_for(op, attr.name)] = (
            _as_written(attrs.decode(attr.default_value)) if optional else empty
        )
    defaults.update(_DEFAULTS.get(op.name, {}), name=None)
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Signature([inspect.Parameter(key, kind, default=value) for key, value in defaults.items()])


def _refusing_eager(op: OpDef, function: Callable[..., Any]) -> Callable[..., Any]:
    def in_graphs_only(*inputs: Any, **keywords: Any) -> Any:
        if local.graph is None:
            raise RuntimeError(f"{op.name} takes or gives a reference, so it works only in a graph.")
        return function(*inputs, **keywords)

    return in_graphs_only


def _native(value: Any) -> Any:
    """For a concrete function, the native one behind it, which the runtime then knows. Lists likewise."""
    if isinstance(value, (list, tuple)):
        return [_native(item) for item in value]
    return value._traced.function.register() if hasattr(value, "_traced") else value


def _interruptible(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **keywords: interruptible(functools.partial(function, *args, **keywords))


def _taking_functions(names: frozenset[str], function: Callable[..., Any]) -> Callable[..., Any]:
    def with_native_functions(*inputs: Any, **keywords: Any) -> Any:
        return function(*inputs, **keywords | {name: _native(keywords.get(name)) for name in names})

    return with_native_functions


def wrapper_for(op: OpDef, public_name: str, positional: bool = False) -> Callable[..., Any]:
    """The function for an op. Unless `positional`, it takes keywords only."""
    function = getattr(ops, op.name)
    if any(arg.is_ref for arg in op.inputs + op.outputs):
        function = _refusing_eager(op, function)
    if op.function_attrs:
        function = _taking_functions(op.function_attrs, function)
    if op.name.startswith(WAITING):
        function = _interruptible(function)
    if op.name in _DEFAULTS:
        function = functools.partial(function, **_DEFAULTS[op.name])
    signature = signature_of(op)
    inputs = [_keyword_for(op, arg.name) for arg in op.inputs]
    allowed = frozenset(signature.parameters)
    required = frozenset(key for key, found in signature.parameters.items() if found.default is found.empty)
    renamed = [(key, name) for name in op.attrs if (key := _keyword_for(op, name)) != name]

    def wrapper(*args: Any, **keywords: Any) -> Any:
        if args and not positional:
            raise TypeError(f"{public_name} takes keywords only: {', '.join(signature.parameters)}.")
        given = keywords.keys()
        if args or not (given == required or required <= given <= allowed):
            try:
                keywords = signature.bind(*args, **keywords).arguments
            except TypeError as error:
                raise TypeError(f"{public_name}{signature}: {error}") from None
        values = [*map(keywords.pop, inputs)]
        for key, name in renamed:
            if key in keywords:
                keywords[name] = keywords.pop(key)
        return function(*values, **keywords)

    wrapper.__name__ = wrapper.__qualname__ = public_name
    wrapper.__module__ = "tfbind.raw_ops"
    wrapper.__doc__ = f"The op {op.name}. Outputs: {', '.join(arg.name for arg in op.outputs) or 'none'}."
    wrapper.__signature__ = signature  # type: ignore[attr-defined]
    return wrapper


def snake_case(op_name: str) -> str:
    """`ZeroOut` as `zero_out`, `MyFFT2DOp` as `my_fft2d_op`, and `Space>Op` as `space_op`."""
    name = re.sub(r"(?<=[^>])(?:(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))", "_", op_name).replace(">", "_").lower()
    return "_" + name if keyword.iskeyword(name) else name


def load_op_library(library_filename: str | os.PathLike[str]) -> types.ModuleType:
    """Load a shared library of custom ops. The result has a snake_case function for each of them."""
    # Never unloaded: its kernels stay registered. Loading the same file again gives the same ops.
    library = call(lib.TF_LoadLibrary, os.fsencode(library_filename))
    try:
        listing = lib.TF_GetOpList(library)
        data = ffi.buffer(listing.data, listing.length)[:] if listing.length else b""
    finally:
        lib.TF_DeleteLibraryHandle(library)
    module = types.ModuleType(os.path.basename(library_filename), f"The ops of {library_filename}.")
    for proto in protos.OpList.FromString(data).op:
        if not proto.name.startswith("_"):
            op, name = opdef.get(proto.name), snake_case(proto.name)
            setattr(module, name, wrapper_for(op, name, positional=True))
            setattr(module, op.name, wrapper_for(op, op.name))
    return module
