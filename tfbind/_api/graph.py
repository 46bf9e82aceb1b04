"""Top-level names: graph."""

__all__: list[str] = []
