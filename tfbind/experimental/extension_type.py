"""Helpers for extension types."""

from tfbind._values.extension_types import as_dict

__all__ = ["as_dict"]
