"""Clusters in which something goes wrong. Without arguments, it runs them all and prints what each chief saw."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

CASES = [
    "killed",
    "frozen",
    "stalled",
    "interrupted",
    "absent worker",
    "absent chief",
    "busy port",
    "earlier variable",
]


def work(case):
    import tfbind as tf

    rank = json.loads(os.environ["TF_CONFIG"])["task"]["index"]
    earlier = tf.Variable(1.0, name="too_early") if case == "earlier variable" else None
    start = time.monotonic()
    try:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        if case not in ("killed", "interrupted"):  # which must end long before the limit
            options = tf.distribute.experimental.CommunicationOptions(timeout_seconds=1.5)
            strategy = tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
        step = tf.function(lambda: strategy.reduce("SUM", 1.0, None))
        step.get_concrete_function()
        if rank:
            time.sleep(0.5)
            if case in ("killed", "frozen"):
                os.kill(os.getpid(), signal.SIGKILL if case == "killed" else signal.SIGSTOP)
            time.sleep(100)
        if case == "interrupted":
            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        step()
    except BaseException as error:
        seconds = time.monotonic() - start
        print(json.dumps([type(error).__name__, str(error), seconds, int(tf.constant(1) + 1)]))
    del earlier


def run(case):
    with contextlib.ExitStack() as stack:
        holders = [stack.enter_context(socket.socket()) for _ in range(2)]
        for holder in holders:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
        if case == "busy port":
            holders[0].listen()
        cluster = {"worker": [f"127.0.0.1:{holder.getsockname()[1]}" for holder in holders]}
        workers = []
        for index in [0, 1] if case in CASES[:4] else [1] if case == "absent chief" else [0]:
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            limit = "1" if case.startswith("absent") else "90"
            environment = os.environ | {"TF_CONFIG": config, "TFBIND_CLUSTER_TIMEOUT": limit}
            command = [sys.executable, __file__, case]
            workers.append(
                stack.enter_context(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE))
            )
            stack.callback(workers[-1].kill)
        output = workers[0].communicate(timeout=120)[0]
        return [*json.loads(output), workers[0].returncode]


if __name__ == "__main__":
    if sys.argv[1:]:
        work(sys.argv[1])
    else:
        with ThreadPoolExecutor(3) as pool:
            print(json.dumps(dict(zip(CASES, pool.map(run, CASES)))))
