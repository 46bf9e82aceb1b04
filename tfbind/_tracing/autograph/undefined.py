"""What converted code puts in a variable that has no value."""


class Undefined:
    """The variable `name` has not been assigned."""

    def __init__(self, name: str) -> None:
        self.name = name


class UndefinedReturnValue:
    """The function has not returned yet."""
