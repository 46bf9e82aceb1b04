"""The work behind the command line."""


class Failure(Exception):
    """Ends a command with a message of one line, and no traceback."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status
