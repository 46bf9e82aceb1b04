"""The options of checkpoints, and refusing those of any kind of file that are not supported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any


def refuse(**arguments: Any) -> None:
    """Raise ValueError for the first of these unsupported arguments that is set."""
    for name, value in arguments.items():
        if value:
            raise ValueError(f"`{name}` is not supported.")


def is_elsewhere(io_device: str | None) -> bool:
    """Whether a device for reading and writing files is another than this process."""
    return io_device not in (None, "/job:localhost")


class CheckpointOptions:
    """Options of a save. Files are always written by this process, and before the call returns.

    `enable_async` is an ignored hint.
    """

    def __init__(
        self,
        experimental_io_device: str | None = None,
        experimental_enable_async_checkpoint: bool = False,
        experimental_write_callbacks: Sequence[Callable[..., Any]] | None = None,
        enable_async: bool = False,
        experimental_skip_slot_variables: bool = False,
        experimental_sharding_callback: Any = None,
    ) -> None:
        refuse(
            experimental_io_device=is_elsewhere(experimental_io_device),
            experimental_skip_slot_variables=experimental_skip_slot_variables,
            experimental_sharding_callback=experimental_sharding_callback,
        )
        self.experimental_io_device = experimental_io_device
        self.enable_async = enable_async or experimental_enable_async_checkpoint
        self.experimental_write_callbacks = experimental_write_callbacks


def checked_options(options: Any) -> CheckpointOptions:
    """`options`, or the defaults for None."""
    if not isinstance(options, (CheckpointOptions, type(None))):
        raise TypeError(f"`options` must be a CheckpointOptions, but got {options!r}.")
    return options or CheckpointOptions()
