"""Top-level names that belong to `data`."""

from tfbind.data._iterator import OptionalSpec

__all__ = ["OptionalSpec"]
