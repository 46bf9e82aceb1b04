"""`linalg`, with v1's parameters."""

from __future__ import annotations

import typing as _typing

from tfbind.compat._fallback import adapt, fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.linalg import *  # noqa: F403

norm = adapt(
    "linalg.norm", "tensor ord='euclidean' axis=None keepdims=None name=None keep_dims>keepdims=None"
)

fall_back(__name__, "tfbind.linalg", {"transpose": "linalg.matrix_transpose"})
