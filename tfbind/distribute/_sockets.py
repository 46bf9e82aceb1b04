"""What the system knows of this machine's addresses and TCP sockets."""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import os
import socket
import struct
from collections.abc import Iterator
from ipaddress import IPv6Address

TABLE = "/proc/self/net/tcp"
_ESTABLISHED, _LISTENING = "01", "0A"
_ELSEWHERE = (errno.EADDRNOTAVAIL, errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EINVAL)

Endpoint = tuple[IPv6Address, int]


def mapped(host: str | bytes) -> IPv6Address:
    """An address in the IPv6 form, so that the two families can be compared."""
    packed = ipaddress.ip_address(host).packed
    return IPv6Address(packed if len(packed) == 16 else bytes(10) + b"\xff\xff" + packed)


def plain(address: IPv6Address) -> str:
    """An address as people write it."""
    return str(address.ipv4_mapped or address)


def is_this_machine(address: IPv6Address) -> bool:
    """Only then can the route to an address start from that address. Nothing is sent."""
    family = socket.AF_INET if address.ipv4_mapped else socket.AF_INET6
    with socket.socket(family, socket.SOCK_DGRAM) as probe:
        try:
            if address.ipv4_mapped:  # IPv6 prefers that source by itself
                probe.bind((plain(address), 0))
            probe.connect((plain(address), 1))
        except OSError as error:
            if error.errno in _ELSEWHERE:
                return False
            raise
        return mapped(probe.getsockname()[0]) == address


def _endpoint(text: str) -> Endpoint:
    """The table writes an address as 32-bit words in the machine's byte order."""
    words, port = text.split(":")
    numbers = struct.unpack(f">{len(words) // 8}I", bytes.fromhex(words))
    return mapped(struct.pack(f"={len(numbers)}I", *numbers)), int(port, 16)


def _sockets(state: str, port: int) -> Iterator[tuple[Endpoint, Endpoint, int, str]]:
    """The two ends, the user and the inode of each. One that has been closed would seem to be root's."""
    for path in filter(os.path.exists, (TABLE, TABLE + "6")):
        with open(path) as table:
            rows = table.readlines()[1:]
        for _, near, far, found, _, _, _, user, _, inode, *_ in map(str.split, rows):
            if found == state and inode != "0" and near.endswith(f":{port:04X}"):
                yield _endpoint(near), _endpoint(far), int(user), inode


def user_at(near: Endpoint, far: Endpoint) -> int | None:
    """Whose open socket on this machine connects `near` to `far`."""
    return next((row[2] for row in _sockets(_ESTABLISHED, near[1]) if row[:2] == (near, far)), None)


def listeners(port: int) -> dict[int, IPv6Address]:
    """By descriptor, the addresses on which this process listens at `port`."""
    addresses = {f"socket:[{inode}]": near[0] for near, _, _, inode in _sockets(_LISTENING, port)}
    found = {}
    for fd in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError, KeyError):
            found[int(fd)] = addresses[os.readlink(f"/proc/self/fd/{fd}")]
    return found
