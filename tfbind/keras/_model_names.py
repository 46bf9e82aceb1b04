"""The other names of `keras` itself."""

__all__: list[str] = []
