from typing import Any


def converted(fn: Any) -> Any:
    return fn
