"""Making this process a task of a cluster. That happens once, and cannot be undone."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import random
import threading
from typing import Any

from tfbind._graph.scopes import executing_eagerly_outside_functions, init_scope
from tfbind._native import errors, protos
from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._runtime import context, seeds
from tfbind._values import dtypes
from tfbind._values.tensor import EagerTensor
from tfbind.distribute._collectives import Group
from tfbind.distribute._options import CommunicationOptions
from tfbind.distribute._port import guarded
from tfbind.distribute._tasks import Task
from tfbind.distribute._watchdog import Watchdog

_FAREWELL_SECONDS = 2.0
_lock = threading.Lock()
_joined: Any = None  # the Group of the latest strategy


def _refuse_earlier_resources() -> None:
    """Joining renames the devices, after which nothing that lives on one can be reached."""
    if not context.exists():
        return
    gc.collect()
    found = [x for x in gc.get_objects() if type(x) is EagerTensor and hasattr(x, "_key")]
    handles = [tensor for tensor in found if tensor.dtype is dtypes.resource]
    if handles:
        variables = [ref() for handle in handles if (ref := getattr(handle, "_variable", None))]
        names = [variable.name for variable in variables if variable is not None]
        what = f"Variables ({', '.join(names[:5])})" if names else "Iterators, tables or other resources"
        raise RuntimeError(
            f"{what} were made before the strategy, and would be lost when this process joins the cluster. "
            "Make the strategy first, and variables in `strategy.scope()`."
        )


def _start(tasks: list[Task], own: Task) -> None:
    context.config.experimental.collective_group_leader = tasks[0].name
    jobs = [
        {"name": job, "tasks": {task.number: f"{task.host}:{task.port}" for task in tasks if task.job == job}}
        for job in dict.fromkeys(task.job for task in tasks)
    ]
    server = protos.ServerDef(
        cluster={"job": jobs},
        job_name=own.job,
        task_index=own.number,
        protocol="grpc",
        default_session_config=context.config,
    ).SerializeToString()
    handle = context.handle()
    with guarded(own, tasks):
        try:
            call(lib.TFE_EnableCollectiveOps, handle, server, len(server))
        except errors.OpError as error:
            message = f"{own} cannot listen on its port: {error.message}"
            raise errors.UnknownError(None, None, message) from None
        context.placement_changed()


def _leave(watchdog: Watchdog, process: int) -> None:
    """A worker's last values may still be on their way, so it stays until the others are done, or briefly."""
    if os.getpid() == process:
        with contextlib.suppress(errors.OpError), init_scope():
            Group(watchdog, CommunicationOptions(timeout_seconds=_FAREWELL_SECONDS)).say_farewell()
        watchdog.stop()


def join(tasks: list[Task], rank: int, options: CommunicationOptions) -> Group:
    """The group of these tasks. The first call starts the server, and waits for all the others."""
    global _joined
    context.refuse_after_fork("A cluster's worker")
    if not executing_eagerly_outside_functions():
        raise RuntimeError("A cluster needs eager execution or `function`. Sessions cannot take part in one.")
    with _lock, init_scope():
        if _joined is not None:
            if (_joined.watchdog.tasks, _joined.rank) != (tasks, rank):
                raise RuntimeError(
                    "This process has already joined another cluster, or joined as another task."
                )
            _joined = Group(_joined.watchdog, options)
            return _joined
        _refuse_earlier_resources()
        _start(tasks, tasks[rank])
        _joined = Group(Watchdog(tasks, rank), options)
        atexit.register(_leave, _joined.watchdog, os.getpid())
        seeds.shared = random.Random(_joined.shared_seed())
        _joined.watchdog.all_started = True
        return _joined


def current_group() -> Group:
    """The group that this process has joined."""
    return _joined
