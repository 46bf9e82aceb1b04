"""Top-level names: sparse."""

__all__: list[str] = []
