"""`linalg`, with v1's parameters."""

from __future__ import annotations

from tfbind.compat._fallback import adapt, falling_back

norm = adapt(
    "linalg.norm", "tensor ord='euclidean' axis=None keepdims=None name=None keep_dims>keepdims=None"
)

__getattr__ = falling_back(__name__, "tfbind.linalg", {"transpose": "linalg.matrix_transpose"})
