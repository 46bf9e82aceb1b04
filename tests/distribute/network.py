"""Two workers, a guest and a stranger, each in a network namespace of its own on one bridge with no route outside.

Run as root under tools/loopback.py, it prints who was served. With arguments it is one of those processes.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import warnings

HOSTS = {"first": 1, "second": 2, "guest": 3, "stranger": 4}
PORT, NOBODY = 2222, 65534
CLUSTER = {"worker": [f"10.0.0.1:{PORT}", f"10.0.0.2:{PORT}"]}
GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"


def work():
    import tfbind as tf

    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    print("ready", flush=True)
    sys.stdin.readline()
    print(float(strategy.reduce("SUM", strategy.run(lambda: tf.constant(1.5)), None)))


def knock(host, user):
    place = socket.getaddrinfo(host, PORT, type=socket.SOCK_STREAM)[0]
    os.setuid(int(user))
    with socket.socket(place[0]) as connection:
        connection.settimeout(30)
        if connection.connect_ex(place[4]):
            return print("closed")
        with contextlib.suppress(ConnectionError):
            connection.sendall(GREETING)
            if connection.recv(9):
                return print("served")
    print("refused")


def start_unguarded():
    """With a library that has no such imports, and with one whose server does not use them."""
    import tfbind as tf
    from tfbind.distribute import _port, _sockets

    def outcome(can_guard, listen, port):
        _port.can_guard = lambda: can_guard
        cluster = {"worker": [f"127.0.0.1:{port}", "127.0.0.1:1"]}
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": 0}})
        os.environ.update(TF_CONFIG=config, TFBIND_LISTEN_ADDRESS=listen, TFBIND_CLUSTER_TIMEOUT="0.1")
        with warnings.catch_warnings(record=True) as caught:
            try:
                tf.distribute.MultiWorkerMirroredStrategy()
            except tf.errors.OpError as error:
                said = " ".join([type(error).__name__, str(error), *(str(x.message) for x in caught)])
        return said, bool(_sockets.listeners(port))

    cases = [(False, ""), (False, "127.0.0.1"), (False, "0.0.0.0")] if sys.argv[2] == "none" else [(True, "")]
    print(json.dumps([outcome(*case, PORT + at) for at, case in enumerate(cases)]))


def main(stack):
    assert not subprocess.check_output(["ip", "route"])
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    holders = {}

    def start(*command, env=None):
        process = stack.enter_context(subprocess.Popen(command, env=os.environ | (env or {}), **pipes))
        stack.callback(process.kill)
        return process

    def on(host):
        return "nsenter", f"--net=/proc/{holders[host].pid}/ns/net"

    def ip(*lines, prefix=()):
        subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(lines) + "\n", text=True, check=True)

    apart = "unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-", sys.executable, __file__
    unguarded = [start(*apart, "start_unguarded", imports) for imports in ("none", "unused")]
    ip("link add hub type bridge", "link set hub up")
    for host, number in HOSTS.items():
        holders[host] = start("unshare", "--net", "sh", "-c", "echo; exec cat")
        holders[host].stdout.readline()
        ip(
            f"link add {host} type veth peer name net netns {holders[host].pid}",
            f"link set {host} master hub up",
        )
        addresses = f"address add 10.0.0.{number}/24 dev net", f"address add fd00::{number}/64 dev net nodad"
        ip("link set lo up", "link set net up", *addresses, prefix=on(host))

    settings = [{}, {"TFBIND_LISTEN_ADDRESS": "0.0.0.0", "TFBIND_ADMIT_HOSTS": "10.0.0.3, fd00::2/127"}]
    workers = []
    for index, host in enumerate(["first", "second"]):
        config = json.dumps({"cluster": CLUSTER, "task": {"type": "worker", "index": index}})
        env = settings[index] | {"TF_CONFIG": config, "TFBIND_CLUSTER_TIMEOUT": "100"}
        workers.append(start(*on(host), sys.executable, __file__, "work", env=env))
    for worker in workers:
        assert worker.stdout.readline() == "ready\n", worker.stderr.read()
    knocks = {}
    for case in json.loads(sys.argv[2]):
        host, target, user = case.split()
        command = [
            *on(host),
            sys.executable,
            "-S",
            __file__,
            "knock",
            target,
            str(NOBODY * (user == "other")),
        ]
        knocks[case] = subprocess.check_output(command, text=True).strip()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    ends = [worker.communicate(timeout=100) for worker in workers]
    starts = [case for process in unguarded for case in json.loads(process.communicate(timeout=100)[0])]
    print(json.dumps({"knocks": knocks, "workers": ends, "unguarded": starts}))


if __name__ == "__main__":
    with contextlib.ExitStack() as stack:
        roles = {"main": lambda: main(stack), "knock": lambda: knock(*sys.argv[2:])}
        (roles | {"work": work, "start_unguarded": start_unguarded})[sys.argv[1]]()
