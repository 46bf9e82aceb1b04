"""Who may connect to this worker's port: the cluster's hosts, and from this machine only the same user."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import queue
import socket
import struct
import threading
from collections.abc import Iterable
from ipaddress import IPv6Address, IPv6Network

from tfbind.debugging._settings import get_logger
from tfbind.distribute._sockets import Endpoint, is_this_machine, mapped, plain, user_at

ADMIT_VARIABLE = "TFBIND_ADMIT_HOSTS"
_MOST_REPORTS = 8
_CHECK_SECONDS = 20.0


def _networks(host: str) -> list[IPv6Network]:
    """What an address, a network such as 10.0.0.0/8 or a name stands for. A name may not be known yet."""
    with contextlib.suppress(ValueError):
        given = ipaddress.ip_network(host, strict=False)
        return [IPv6Network((mapped(given[0].packed), 128 - given.max_prefixlen + given.prefixlen))]
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [IPv6Network(mapped(str(entry[4][0]))) for entry in found]


class Gatekeeper:
    """A thread that gives a verdict on each connection whose descriptor is written to `channel`."""

    def __init__(self, hosts: Iterable[str]) -> None:
        extra = os.environ.get(ADMIT_VARIABLE, "").replace(",", " ").split()
        self._any_user: list[IPv6Network] = []  # loopback addresses that were named, as for a proxy
        for host in extra:
            if not (networks := _networks(host.strip("[]"))):
                raise ValueError(f"{host!r} in {ADMIT_VARIABLE} is no address, network or known host.")
            self._any_user += [
                x for x in networks if all((y.ipv4_mapped or y).is_loopback for y in (x[0], x[-1]))
            ]
        self._hosts = [*dict.fromkeys(host.strip("[]") for host in (*hosts, *extra))]
        self._known: set[IPv6Network] = set()
        self._reported: set[str] = set()
        self._checks: dict[Endpoint, queue.SimpleQueue[bool]] = {}
        self._questions, self.channel = socket.socketpair(type=socket.SOCK_SEQPACKET)
        for end in (self._questions, self.channel):
            end.settimeout(None)  # whatever the program's default
        threading.Thread(target=self._serve, name="tfbind-admission", daemon=True).start()

    def admits_us(self, host: str, port: int) -> bool:
        """Whether a connection from this process to its own server is asked about, and admitted."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with contextlib.suppress(OSError, queue.Empty), socket.socket(family) as client:
            client.settimeout(_CHECK_SECONDS)
            client.bind((host, 0))
            verdict = self._checks[mapped(host), client.getsockname()[1]] = queue.SimpleQueue()
            client.connect((host, port))
            return verdict.get(timeout=_CHECK_SECONDS)
        return False

    def _serve(self) -> None:
        with self._questions as questions:
            while question := questions.recv(4):
                [fd], admitted = struct.unpack("i", question), False
                with contextlib.suppress(OSError):  # the peer has gone, or we are out of descriptors
                    with socket.fromfd(fd, socket.AF_INET6, socket.SOCK_STREAM) as connection:
                        ends = connection.getpeername(), connection.getsockname()
                    peer, own = ((mapped(end[0]), end[1]) for end in ends)
                    admitted = self._admits(peer, own)
                    if check := self._checks.pop(peer, None):
                        check.put(admitted)
                questions.send(bytes([admitted]))

    def _is_listed(self, address: IPv6Address) -> bool:
        """Names are looked up as peers come: where a scheduler starts the workers, theirs may come late."""
        hosts = iter(self._hosts)
        while not any(address in network for network in self._known):
            if (host := next(hosts, None)) is None:
                return False
            self._known.update(_networks(host))
        return True

    def _admits(self, peer: Endpoint, own: Endpoint) -> bool:
        if is_this_machine(peer[0]):
            if any(peer[0] in network for network in self._any_user):
                return True
            if (user := user_at(peer, own)) is None:  # it has hung up
                return False
            admitted, why = user == os.geteuid(), f"it is from user {user} of this machine"
        else:
            admitted = self._is_listed(peer[0])
            why = f"that is no host of the cluster. If a worker sends from there, add it to {ADMIT_VARIABLE}"
        report = f"Port {own[1]} refused a connection from {plain(peer[0])}: {why}."
        if not admitted and report not in self._reported and len(self._reported) < _MOST_REPORTS:
            self._reported.add(report)
            get_logger().warning(report)
        return admitted
