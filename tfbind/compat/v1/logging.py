"""v1's logging functions, on the standard logger "tfbind"."""

import logging as _logging
from logging import DEBUG, ERROR, FATAL, INFO, WARN

from tfbind._core.namespaces import lazy_attributes

_logger = _logging.getLogger("tfbind")
debug, info, error, fatal, log = _logger.debug, _logger.info, _logger.error, _logger.critical, _logger.log
warn = warning = _logger.warning
get_verbosity = _logger.getEffectiveLevel


def set_verbosity(v: int | str) -> None:
    """Show the messages of this level and above."""
    _logger.setLevel(v)
    if not _logger.hasHandlers():  # Python's last resort shows warnings only
        _logger.addHandler(_logging.StreamHandler())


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
    "warn",
    "warning",
]
__getattr__ = lazy_attributes(__name__)
