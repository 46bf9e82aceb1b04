"""Checks that memory and threads are available before asking the runtime, which aborts if they are not."""

from __future__ import annotations

import contextlib
import mmap
import pathlib
import resource
from typing import Any

from tfbind._native import errors

_SURELY_FREE = 1 << 24  # bytes
_SURELY_STARTED = 16  # threads
_MOST_DEVICES = 1 << 14
_STACK = 1 << 23
# Each limit of the system, and how much of it a thread takes.
_PER_THREAD = {"kernel/threads-max": 1, "kernel/pid_max": 1, "vm/max_map_count": 2}


def has_memory(size: float) -> bool:
    """Whether so many bytes would be granted now."""
    if size > _SURELY_FREE:
        try:
            mmap.mmap(-1, int(size), mmap.MAP_PRIVATE).close()  # never touched, so this costs no time
        except (OSError, OverflowError):
            return False
    return True


def _most_threads() -> int:
    limits = [resource.getrlimit(resource.RLIMIT_NPROC)[0]]
    with contextlib.suppress(OSError):
        limits += [
            int(pathlib.Path("/proc/sys", key).read_text()) // each for key, each in _PER_THREAD.items()
        ]
        if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
            used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
            limits.append(max(cap - used, 0) // _STACK)
    return min((limit for limit in limits if limit >= 0), default=1 << 15)


def check_threads(count: int, asker: str) -> None:
    """Refuse more threads than the limits of the system and of this process allow."""
    if count > _SURELY_STARTED and count > (most := _most_threads()):
        message = f"{asker} would start {count} threads, but there is room for at most {most}."
        raise errors.ResourceExhaustedError(None, None, message)


def check_config(config: Any) -> None:
    """Refuse a ConfigProto with more threads or devices than can be made."""
    for setting in ("intra_op_parallelism_threads", "inter_op_parallelism_threads"):
        check_threads(getattr(config, setting), f"`{setting}`")
    check_threads(
        sum(max(pool.num_threads, 1) for pool in config.session_inter_op_thread_pool),
        "`session_inter_op_thread_pool`",
    )
    if (count := config.device_count.get("CPU", 1)) > _MOST_DEVICES:
        raise ValueError(f"`device_count` asks for {count} CPUs, but the most is {_MOST_DEVICES}.")
