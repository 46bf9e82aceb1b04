"""Top-level names: array."""

__all__: list[str] = []
