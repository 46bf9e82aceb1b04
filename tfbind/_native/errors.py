"""The exceptions for TensorFlow's status codes. `tfbind.errors` is their public home."""

from __future__ import annotations

from typing import Any, ClassVar

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """An operation failed in the runtime. An extra argument is the dict of status payloads."""

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int, *args: Any) -> None:
        super().__init__()
        self.node_def = node_def
        self.op = op
        self.message = message
        self.error_code = error_code
        self.experimental_payloads = args[0] if args else {}

    def __str__(self) -> str:
        return str(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        # The operation belongs to a live graph, which cannot follow the error into another process.
        return _blank, (type(self),), {**vars(self), "op": None}


def _blank(cls: type[OpError]) -> OpError:
    return cls.__new__(cls)


class _CodedError(OpError):
    """An error whose class fixes its status code."""

    _code: ClassVar[int]

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message, self._code, *args)


class CancelledError(_CodedError):
    """The operation was stopped before it finished."""

    _code = CANCELLED


class UnknownError(_CodedError):
    """A failure that fits no other class."""

    _code = UNKNOWN


class InvalidArgumentError(_CodedError):
    """An input or attribute has a value, shape or type that the operation cannot take."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(_CodedError):
    """The operation ran out of time."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(_CodedError):
    """A file, resource or kernel is missing."""

    _code = NOT_FOUND


class AlreadyExistsError(_CodedError):
    """The thing to be created is there already."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(_CodedError):
    """The caller may not do this."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(_CodedError):
    """Memory, disk space or a quota ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(_CodedError):
    """Something had to happen first, such as initializing a variable."""

    _code = FAILED_PRECONDITION


class AbortedError(_CodedError):
    """The operation gave way to a concurrent one."""

    _code = ABORTED


class OutOfRangeError(_CodedError):
    """A read went past the end, as of a dataset or a file."""

    _code = OUT_OF_RANGE


class UnimplementedError(_CodedError):
    """The kernel does not handle this case."""

    _code = UNIMPLEMENTED


class InternalError(_CodedError):
    """The runtime broke one of its own invariants."""

    _code = INTERNAL


class UnavailableError(_CodedError):
    """A device or a peer cannot be reached for now."""

    _code = UNAVAILABLE


class DataLossError(_CodedError):
    """Stored data is cut short or corrupt."""

    _code = DATA_LOSS


class UnauthenticatedError(_CodedError):
    """The caller's identity was not accepted."""

    _code = UNAUTHENTICATED


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for the value of a symbolic tensor, for example to branch on it."""


class InaccessibleTensorError(ValueError, TypeError):
    """A tensor was used outside the branch, loop or inner function that made it."""


BY_CODE: dict[int, type[_CodedError]] = {cls._code: cls for cls in _CodedError.__subclasses__()}

for _class in (OpError, OperatorNotAllowedInGraphError, *BY_CODE.values()):
    _class.__module__ = "tfbind.errors"


def from_code(code: int, message: str) -> OpError:
    """The exception for a failed status. A code without a class gives `UnknownError`."""
    return BY_CODE.get(code, UnknownError)(None, None, message)
