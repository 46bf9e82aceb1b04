"""Top-level names: files."""

__all__: list[str] = []
