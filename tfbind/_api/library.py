"""Top-level names: library."""

__all__: list[str] = []
