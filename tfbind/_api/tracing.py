"""Top-level names: tracing."""

__all__: list[str] = []
