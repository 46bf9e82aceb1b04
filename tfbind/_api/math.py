"""Top-level names: math."""

__all__: list[str] = []
