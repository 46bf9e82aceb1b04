"""Abseil's command-line flags, with v1's `FLAGS`, which parses `sys.argv` when a flag is first read."""

from __future__ import annotations

import sys
import typing as _typing
from typing import Any

from absl import flags as _absl

from tfbind.compat._fallback import fall_back

if _typing.TYPE_CHECKING:
    from absl.flags import *  # noqa: F403


class _SelfParsing:
    """Abseil's FLAGS, behind a check that they have been parsed."""

    def __getattr__(self, name: str) -> Any:
        if name in _absl.FLAGS and not _absl.FLAGS.is_parsed():
            _absl.FLAGS(sys.argv, known_only=True)
        return getattr(_absl.FLAGS, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_absl.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_absl.FLAGS, name)

    def __call__(self, argv: Any, known_only: bool = False) -> list[str]:
        return _absl.FLAGS(argv, known_only)

    def __getitem__(self, name: str) -> Any:
        return _absl.FLAGS[name]

    def __iter__(self) -> Any:
        return iter(_absl.FLAGS)

    def __len__(self) -> int:
        return len(_absl.FLAGS)

    def __str__(self) -> str:
        return str(_absl.FLAGS)


FLAGS = _SelfParsing()  # type: ignore[assignment]
fall_back(__name__, "absl.flags")
