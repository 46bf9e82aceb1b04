"""The sizes of the runtime's thread pools. 0 leaves the choice to it."""

import operator

from tfbind._namespaces import serve_lazily
from tfbind._runtime import context
from tfbind.config._devices import refuse_if_started

__all__ = [
    "get_inter_op_parallelism_threads",
    "get_intra_op_parallelism_threads",
    "set_inter_op_parallelism_threads",
    "set_intra_op_parallelism_threads",
]
_MOST = 4096  # the runtime aborts if it cannot start a thread


def _set(field: str, count: int) -> None:
    if not 0 <= operator.index(count) <= _MOST:
        raise ValueError(f"`num_threads` must be between 0 and {_MOST}, but is {count}.")
    if getattr(context.config, field) != count:
        refuse_if_started("The number of threads")
        setattr(context.config, field, count)


def get_inter_op_parallelism_threads() -> int:
    """How many independent ops of a graph may run at once."""
    return context.config.inter_op_parallelism_threads


def get_intra_op_parallelism_threads() -> int:
    """How many threads one op may use."""
    return context.config.intra_op_parallelism_threads


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Set how many independent ops of a graph may run at once, before the first op."""
    _set("inter_op_parallelism_threads", num_threads)


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Set how many threads one op may use, before the first op."""
    _set("intra_op_parallelism_threads", num_threads)


serve_lazily(__name__)
