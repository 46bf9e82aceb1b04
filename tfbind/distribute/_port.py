"""Opening this worker's port only if it can be guarded (csrc/listening.c), or the user accepts the risk."""

from __future__ import annotations

import contextlib
import os
import socket
import warnings
from collections.abc import Iterator

from tfbind._native import errors
from tfbind._native.library import lib
from tfbind._native.probes import probe
from tfbind.distribute._admission import Gatekeeper
from tfbind.distribute._sockets import TABLE, listeners, plain
from tfbind.distribute._tasks import LISTEN_VARIABLE, Task, listening_address


@probe("guard of the cluster's port")
def can_guard() -> bool:
    """Whether the library's socket calls can be redirected, and the system tells whose a socket is."""
    return os.access(TABLE, os.R_OK) and lib.tfb_redirect_sockets()


def _do_without_guard(own: Task, is_accepted: bool) -> None:
    reason = "This library or system does not let tfbind restrict the port"
    risk = f"whoever reaches port {own.port}, on any interface, can run ops as your user"
    if not is_accepted:
        advice = f"Behind a firewall, set {LISTEN_VARIABLE}=0.0.0.0 to accept that {risk}."
        raise errors.FailedPreconditionError(None, None, f"{reason}, so {own} does not start. {advice}")
    warnings.warn(f"{reason}: {risk}.", stacklevel=2)


@contextlib.contextmanager
def guarded(own: Task, tasks: list[Task]) -> Iterator[None]:
    """The scope in which the server starts."""
    address = listening_address(own, tasks)
    is_accepted = address is None and bool(os.environ.get(LISTEN_VARIABLE))
    if not can_guard():
        _do_without_guard(own, is_accepted)
        yield
        return
    gatekeeper = Gatekeeper(task.host for task in tasks)
    lib.tfb_guard_port(address.packed if address else bytes(16), own.port, gatekeeper.channel.fileno())
    try:
        yield
    except errors.OpError:
        lib.tfb_guard_port(bytes(16), 0, -1)
        gatekeeper.channel.close()
        raise
    # The server's gRPC could be in another library, whose calls are not the redirected ones.
    is_narrow = address is None or set(listeners(own.port).values()) == {address}
    if is_narrow and gatekeeper.admits_us(plain(address) if address else "127.0.0.1", own.port):
        return
    if is_accepted:
        lib.tfb_guard_port(bytes(16), 0, -1)
    for fd in () if is_accepted else listeners(own.port):
        with socket.socket(fileno=os.dup(fd)) as listener:
            listener.shutdown(socket.SHUT_RDWR)  # the C API cannot stop a server
    _do_without_guard(own, is_accepted)
