"""`tfbind run --workers N`: a script in each process of a cluster on this machine."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

from tfbind._cli import Failure

_HOST = "127.0.0.1"
_GRACE_SECONDS = 3.0
_SET_PARENT_DEATH_SIGNAL = 1


def _environment(addresses: list[str], index: int) -> dict[str, str]:
    config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
    threads = str(max(1, len(os.sched_getaffinity(0)) // len(addresses)))
    own = {"TF_CONFIG": json.dumps(config), "TFBIND_LISTEN_ADDRESS": _HOST, "no_grpc_proxy": _HOST}
    if (
        os.environ.get("TFBIND_LISTEN_ADDRESS") == "0.0.0.0"
    ):  # the one way to start where no port can be guarded
        del own["TFBIND_LISTEN_ADDRESS"]
    return {"TF_NUM_INTRAOP_THREADS": threads, **os.environ, **own}


def _reserve(stack: contextlib.ExitStack) -> str:
    """A free address. While it is bound here but not listening, the system gives its port to nobody else."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((_HOST, 0))
    return f"{_HOST}:{holder.getsockname()[1]}"


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _stop(workers: list[subprocess.Popen[bytes]]) -> None:
    for worker in workers:
        worker.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for worker in workers:
        try:
            worker.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            worker.kill()
            worker.wait()


def _wait(workers: list[subprocess.Popen[bytes]]) -> None:
    """Return when all have succeeded, or raise for the first that fails."""
    running = {worker.pid: at for at, worker in enumerate(workers)}
    while running:
        ended: Any = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        at = running.pop(ended.si_pid, None)
        if at is None:  # a child that this process had before
            os.waitpid(ended.si_pid, 0)
        elif status := workers[at].wait():
            how = f"was ended by signal {-status}" if status < 0 else f"failed with status {status}"
            raise Failure(
                f"worker {at} {how}, so the others were stopped.", status if status > 0 else 128 - status
            )


def run_workers(count: int, argv: Sequence[str]) -> None:
    """Run `argv` in `count` processes, and stop the rest when one fails. Only the first reads the input."""
    if count < 1:
        raise Failure(f"--workers must be at least 1, not {count}.", 2)
    if not argv or not (argv[0] == "-m" or os.path.isfile(argv[0])):
        raise Failure(f"cannot open {argv[0]!r}: it is not a file." if argv else "name the script to run.", 2)
    command = [sys.executable, "-m", "tfbind", "run", "--", *argv]
    workers: list[subprocess.Popen[bytes]] = []
    with contextlib.ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: sys.exit(143)))
        addresses = [_reserve(stack) for _ in range(count)]
        stack.callback(_stop, workers)
        try:
            for at in range(count):
                source, environment = subprocess.DEVNULL if at else None, _environment(addresses, at)
                workers.append(
                    subprocess.Popen(command, stdin=source, env=environment, preexec_fn=_end_with_parent)
                )
            _wait(workers)
        except KeyboardInterrupt:
            raise Failure("interrupted, so the workers were stopped.", 130) from None
