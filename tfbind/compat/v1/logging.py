"""v1's logging functions, on the logger that `get_logger` gives."""

import collections as _collections
import itertools as _itertools
import sys as _sys
from logging import DEBUG, ERROR, FATAL, INFO, WARN
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind.debugging._settings import get_logger as _get_logger

_logger = _get_logger()
debug, info, error, fatal, log = _logger.debug, _logger.info, _logger.error, _logger.critical, _logger.log
warn = warning = _logger.warning
vlog = log
_counters: dict[Any, Any] = _collections.defaultdict(_itertools.count)
get_verbosity = _logger.getEffectiveLevel


def set_verbosity(v: int | str) -> None:
    """Show the messages of this level and above."""
    _logger.setLevel(v)


def log_if(level: int, msg: str, condition: Any, *args: Any) -> None:
    """Log the message if the condition holds."""
    if condition:
        log(level, msg, *args)


def _calls_so_far() -> int:
    caller = _sys._getframe(2)
    return next(_counters[caller.f_code.co_filename, caller.f_lineno])


def log_every_n(level: int, msg: str, n: int, *args: Any) -> None:
    """Log the message at the first call from this line, and at every `n`th after it."""
    log_if(level, msg, _calls_so_far() % n == 0, *args)


def log_first_n(level: int, msg: str, n: int, *args: Any) -> None:
    """Log the message at the first `n` calls from this line."""
    log_if(level, msg, _calls_so_far() < n, *args)


def flush() -> None:
    """Write out what the logger's handlers hold."""
    for handler in _logger.handlers:
        handler.flush()


__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "debug",
    "error",
    "fatal",
    "get_verbosity",
    "info",
    "log",
    "set_verbosity",
    "flush",
    "log_every_n",
    "log_first_n",
    "log_if",
    "vlog",
    "warn",
    "warning",
]
serve_lazily(__name__)
