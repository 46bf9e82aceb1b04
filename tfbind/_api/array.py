"""Top-level names: making, reshaping, indexing and converting dense tensors."""

from tfbind._array import *  # noqa: F403
from tfbind._array import __all__ as __all__
