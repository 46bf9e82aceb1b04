"""Which callables are converted, and their converted forms.

Library code that calls a user's function while tracing, such as a layer's `call`, passes it through
`converted_in_trace` first.
"""

from __future__ import annotations

import functools
import inspect
import sys
import threading
import weakref
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from tfbind._runtime.origins import STANDARD_FOLDER
from tfbind._runtime.state import local
from tfbind._tracing.autograph import RUNTIME

HOSTED: set[str] = set()  # packages whose code is converted only where they hand it to `function` themselves
_LIBRARIES = {"tfbind", "numpy", "scipy", "pandas", "matplotlib", "google", "malt", "ml_dtypes", "_pytest"}
_NEVER_TRACED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_codes: weakref.WeakKeyDictionary[CodeType, CodeType | None] = weakref.WeakKeyDictionary()
_lock = threading.RLock()
announce: Callable[[str], None] | None = None  # see autograph.set_verbosity


def _is_library(fn: FunctionType, is_asked: bool) -> bool:
    package = str(fn.__globals__.get("__name__")).partition(".")[0]
    standard = package in sys.stdlib_module_names and fn.__code__.co_filename.startswith(
        (STANDARD_FOLDER, "<")
    )
    return standard or package in _LIBRARIES or (package in HOSTED and not is_asked)


def _function(fn: FunctionType, is_asked: bool = False) -> FunctionType:
    code = fn.__code__
    if RUNTIME in code.co_freevars or code.co_flags & _NEVER_TRACED or _is_library(fn, is_asked):
        return fn
    from tfbind._tracing.autograph import rewriting, runtime

    with _lock:
        if code not in _codes:
            _codes[code] = rewriting.converted_code(fn)
            if announce is not None:
                announce(f"{fn.__qualname__} is {'converted' if _codes[code] else 'left as it is'}.")
        new = _codes[code]
    if new is None:
        return fn
    cells = dict(zip(code.co_freevars, fn.__closure__ or ())) | {RUNTIME: CellType(runtime)}
    made = FunctionType(
        new, fn.__globals__, fn.__name__, fn.__defaults__, tuple(cells[x] for x in new.co_freevars)
    )
    made.__kwdefaults__, made.__qualname__ = fn.__kwdefaults__, fn.__qualname__
    return made


def converted(fn: Any, is_asked: bool = False) -> Callable[..., Any]:
    """`fn` with its control flow converted, and that of what it calls. Without source it stays as it is."""
    cls = type(fn)
    if cls is FunctionType:
        return _function(fn, is_asked)
    if cls is MethodType:
        return MethodType(converted(fn.__func__, is_asked), fn.__self__)
    if cls is functools.partial:
        return functools.partial(converted(fn.func), *fn.args, **fn.keywords)
    method = None if isinstance(fn, type) else inspect.getattr_static(cls, "__call__", None)
    return MethodType(_function(method), fn) if type(method) is FunctionType else fn


def converted_in_trace(fn: Any) -> Callable[..., Any]:
    """`converted`, if the thread is tracing a function that converts control flow."""
    return converted(fn) if getattr(local.graph, "autograph", False) else fn
