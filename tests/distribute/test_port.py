"""Who reaches a worker's port."""

import json
import os
import shutil
import socket
import struct
from pathlib import Path

import pytest

from tests.distribute.clusters import isolated
from tfbind.distribute import _admission, _sockets

# From which host, to which address, and as which user. The second worker listens on every interface,
# and has the guest in TFBIND_ADMIT_HOSTS.
KNOCKS = {
    "stranger 10.0.0.1 same": "refused",
    "stranger 10.0.0.2 same": "refused",
    "stranger fd00::2 same": "refused",
    "guest 10.0.0.1 same": "refused",
    "guest 10.0.0.2 same": "served",
    "guest fd00::2 same": "served",
    "first 10.0.0.2 same": "served",
    "second fd00::1 same": "closed",
    "first 127.0.0.1 same": "closed",
    "first 10.0.0.1 same": "served",
    "first 10.0.0.1 other": "refused",
    "second 127.0.0.1 same": "served",
    "second 127.0.0.1 other": "refused",
    "second ::1 same": "served",
    "second ::1 other": "refused",
    "second fd00::2 other": "refused",
}


@pytest.fixture(scope="module")
def network():
    done = None
    if not os.geteuid() and all(map(shutil.which, ("ip", "nsenter", "unshare"))):
        done = isolated(Path(__file__).with_name("network.py"), "main", json.dumps([*KNOCKS]), or_plain=False)
    if done is None or done.returncode == 77:
        give_up = pytest.fail if os.environ.get("TFBIND_TEST_NAMESPACES") == "required" else pytest.skip
        give_up("needs root, network namespaces and iproute2")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_strangers_are_refused_and_the_workers_served(network):
    assert network["knocks"] == KNOCKS
    for output, log in network["workers"]:
        assert output == "3.0\n"
        assert "refused a connection from 10.0.0.4" in log and "TFBIND_ADMIT_HOSTS" in log


def test_a_port_that_cannot_be_guarded_stays_shut_unless_every_interface_is_asked_for(network):
    default, one_address, everywhere, found_late = network["unguarded"]
    for said, is_open in (default, one_address, found_late):
        assert said.startswith("FailedPreconditionError") and "TFBIND_LISTEN_ADDRESS=0.0.0.0" in said
        assert not is_open
    said, is_open = everywhere
    assert is_open and said.startswith("DeadlineExceededError") and "can run ops as your user" in said


def verdicts(gatekeeper):
    """On a connection over loopback: while its client is open, and once that has been closed."""
    with socket.create_server(("127.0.0.1", 0)) as server, gatekeeper.channel as channel:
        channel.settimeout(30)
        with socket.create_connection(server.getsockname(), 30) as client, server.accept()[0] as accepted:
            for _ in range(2):
                channel.send(struct.pack("i", accepted.fileno()))
                yield channel.recv(1)[0]
                client.close()


def test_a_closed_socket_is_nobodys():
    assert list(verdicts(_admission.Gatekeeper(["127.0.0.1"]))) == [1, 0]


@pytest.mark.parametrize("named, verdict", [("", 0), ("0.0.0.0/0", 0), ("127.0.0.1", 1)])
def test_another_user_is_admitted_only_from_a_loopback_address_that_was_named(named, verdict, monkeypatch):
    monkeypatch.setenv("TFBIND_ADMIT_HOSTS", named)
    monkeypatch.setattr(_admission, "user_at", lambda *_: os.geteuid() + 1)
    assert list(verdicts(_admission.Gatekeeper(["127.0.0.1"]))) == [verdict] * 2


def test_a_name_may_become_known_late_and_a_wrong_setting_is_refused(monkeypatch):
    names = {}

    def resolve(host, *_, **__):
        if host not in names:
            raise socket.gaierror
        return [(0, 0, 0, "", (names[host], 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    gatekeeper, address = _admission.Gatekeeper(["late"]), _sockets.mapped("192.0.2.1")
    with gatekeeper.channel:
        assert not gatekeeper._is_listed(address)
        names["late"] = "192.0.2.1"
        assert gatekeeper._is_listed(address) and not gatekeeper._is_listed(address + 1)
    monkeypatch.setenv("TFBIND_ADMIT_HOSTS", "late 10.0.0.0/33")
    with pytest.raises(ValueError, match="'10.0.0.0/33' in TFBIND_ADMIT_HOSTS"):
        _admission.Gatekeeper([])
