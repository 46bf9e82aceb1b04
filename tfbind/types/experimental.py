"""The types of tensors' sources, of traced functions, and of their arguments."""

from __future__ import annotations

import abc
import typing
from typing import Any

import numpy as np

from tfbind._namespaces import serve_lazily
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.function import Function as PolymorphicFunction
from tfbind._tracing.function_type import FunctionType, TraceType
from tfbind._values.operand import Operand

TensorLike = typing.Union[Operand, int, float, bool, str, bytes, complex, tuple, list, np.ndarray, np.generic]  # noqa: UP007
GenericFunction = PolymorphicFunction


class Callable(abc.ABC):  # noqa: B024
    """A `function`, or one of its traces."""


Callable.register(ConcreteFunction)
Callable.register(PolymorphicFunction)


@typing.runtime_checkable
class SupportsTracingProtocol(typing.Protocol):
    """An object that says itself when a `function` must be traced again for it."""

    def __tf_tracing_type__(self, context: Any) -> TraceType:
        """What is equal for all objects that can share a trace."""


__all__ = [
    "Callable",
    "ConcreteFunction",
    "FunctionType",
    "GenericFunction",
    "PolymorphicFunction",
    "SupportsTracingProtocol",
    "TensorLike",
    "TraceType",
]
serve_lazily(__name__)
