"""TensorFlow 1's names in `v1`, the current ones in `v2`, and helpers for text."""

from __future__ import annotations

import numbers
import os
import typing as _typing
from typing import Any

import numpy as np

from tfbind._namespaces import serve_lazily
from tfbind._values.dimension import dimension_value
from tfbind._values.shape import dimension_at_index

if _typing.TYPE_CHECKING:
    from tfbind.compat import v1 as v1
    from tfbind.compat import v2 as v2

bytes_or_text_types = (bytes, str)
integral_types = (numbers.Integral, np.integer)
real_types = (numbers.Real, np.integer, np.floating)
complex_types = (numbers.Complex, np.number)


def as_bytes(bytes_or_text: Any, encoding: str = "utf-8") -> bytes:
    """Text encoded, or bytes as they are."""
    if not isinstance(bytes_or_text, (str, bytes, bytearray)):
        raise TypeError(f"Text or bytes are needed, but got {bytes_or_text!r}.")
    return bytes_or_text.encode(encoding) if isinstance(bytes_or_text, str) else bytes(bytes_or_text)


def as_text(bytes_or_text: Any, encoding: str = "utf-8") -> str:
    """Bytes decoded, or text as it is."""
    return bytes_or_text if isinstance(bytes_or_text, str) else as_bytes(bytes_or_text).decode(encoding)


as_str = as_text


def as_str_any(value: Any, encoding: str = "utf-8") -> str:
    """`str(value)`, except that bytes are decoded."""
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """The text of a path object. Anything else is returned as it is."""
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path


__all__ = [
    "as_bytes",
    "as_str",
    "as_str_any",
    "as_text",
    "bytes_or_text_types",
    "complex_types",
    "dimension_at_index",
    "dimension_value",
    "integral_types",
    "path_to_str",
    "real_types",
]
serve_lazily(__name__)
