"""All that rests on more than the public C API, each part with the probe that says whether it is in use.

docs/architecture.md has a row for each, with what happens without it. `tfbind info` prints the answers.
"""

import functools
from collections.abc import Callable
from typing import Any

from tfbind._native.library import CALLER_WORKS_SYMBOL, ffi, lib

PROBES: dict[str, Callable[[], bool]] = {"log filter": lib.tfb_log_is_filtered}


def probe(name: str) -> Callable[[Callable[[], bool]], Callable[[], bool]]:
    """Register the decorated check under this name. It runs when it is first asked, and only then."""
    return lambda check: PROBES.setdefault(name, functools.cache(check))


def private_function(name: str, c_type: str, *symbols: str) -> Any:
    """The library's function with the first of these symbols that it has, or None. `name` is its probe's."""
    address = next(filter(None, (lib.tfb_symbol(symbol.encode()) for symbol in symbols)), None)
    PROBES[name] = lambda: address is not None
    return address and ffi.cast(c_type, address)


probe("thread cap")(lib.tfb_caps_threads)
probe("allocation guard")(lib.tfb_guards_allocations)
probe("oneDNN opt-out")(lambda: lib.tfb_onednn_rewriting() == lib.TFB_REWRITING_AVOIDED)


@probe("oneDNN on the calling thread")
def _caller_works() -> bool:
    reader = lib.tfb_symbol(CALLER_WORKS_SYMBOL)
    return bool(reader) and ffi.cast("bool(*)(void)", reader)()
