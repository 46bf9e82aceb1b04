"""The entry point of scripts that define `flags`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind.compat.v1 import flags


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parse the known flags, call `main` or the script's own with the rest, and exit with its result."""
    from absl import app

    app.run(
        main or sys.modules["__main__"].main,
        argv,
        flags_parser=lambda args: flags.FLAGS(args, known_only=True),
    )


__all__ = ["flags", "run"]
serve_lazily(__name__)
