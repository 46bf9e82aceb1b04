"""Run a command in a network namespace of its own, which has nothing but loopback.

    python tools/loopback.py [--or-plain] COMMAND...

Where no namespace is permitted, it exits with status 77, or with --or-plain runs the command as it is.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

NOT_PERMITTED = 77
_NEW_NETWORK, _NEW_USER = 0x40000000, 0x10000000
_SET_FLAGS, _UP = 0x8914, 1


def _enter(flags: int) -> None:
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None).unshare(flags):
        raise PermissionError
    if flags & _NEW_USER:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def isolate() -> bool:
    """Move this process, which must have one thread, into a new namespace. Say whether that was permitted."""
    for flags in (_NEW_NETWORK, _NEW_NETWORK | _NEW_USER):
        # A system may grant a namespace and no rights in it, and there is no way back: a child tries first.
        if not (child := os.fork()):
            try:
                _enter(flags)
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] == 0:
            _enter(flags)
            return True
    return False


if __name__ == "__main__":
    lenient = sys.argv[1] == "--or-plain"
    command = sys.argv[1 + lenient :]
    if not isolate() and not lenient:
        sys.exit(NOT_PERMITTED)
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    os.execvpe(command[0], command, direct)
