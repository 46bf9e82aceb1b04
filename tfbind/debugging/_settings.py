"""Process-wide switches for logging and tracebacks."""

from __future__ import annotations

import functools
import logging

from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._runtime import context

_filtering = True


@functools.cache
def get_logger() -> logging.Logger:
    """The logger named "tensorflow", which scripts use to set the level of Python-side messages."""
    logger = logging.getLogger("tensorflow")
    if not logger.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
    return logger


def set_log_device_placement(enabled: bool) -> None:
    """Log the device of each op to standard error."""
    context.config.log_device_placement = bool(enabled)
    if context.exists():
        call(lib.TFE_ContextSetLogDevicePlacement, context.handle(), bool(enabled))


def get_log_device_placement() -> bool:
    """Whether the runtime logs the device of each op."""
    return context.config.log_device_placement


def enable_traceback_filtering() -> None:
    """Set the flag that `is_traceback_filtering_enabled` reads. tfbind's own frames are never hidden."""
    global _filtering
    _filtering = True


def disable_traceback_filtering() -> None:
    """Clear the flag that `is_traceback_filtering_enabled` reads."""
    global _filtering
    _filtering = False


def is_traceback_filtering_enabled() -> bool:
    """Whether libraries on top of tfbind are asked to hide their frames from tracebacks."""
    return _filtering
