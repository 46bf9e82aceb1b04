"""`sets`, with its older names."""

import typing as _typing

from tfbind.compat._fallback import fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.sets import *  # noqa: F403

fall_back(
    __name__,
    "tfbind.sets",
    {f"set_{x}": f"sets.{x}" for x in ("difference", "intersection", "size", "union")},
)
