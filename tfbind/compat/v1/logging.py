"""v1's logging functions, on the logger that `get_logger` gives."""

from logging import DEBUG, ERROR, FATAL, INFO, WARN

from tfbind._namespaces import serve_lazily
from tfbind.debugging._settings import get_logger as _get_logger

_logger = _get_logger()
debug, info, error, fatal, log = _logger.debug, _logger.info, _logger.error, _logger.critical, _logger.log
warn = warning = _logger.warning
get_verbosity = _logger.getEffectiveLevel


def set_verbosity(v: int | str) -> None:
    """Show the messages of this level and above."""
    _logger.setLevel(v)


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
serve_lazily(__name__)
