"""A training step of the reference MLP on two workers, each with a batch of its own, over loopback."""

import contextlib
import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.turns import report

ROUNDS = 5
_ROOT = Path(__file__).resolve().parents[2]
_PEERS, _STEPS = ("tfbind", "tensorflow"), {"eager": 20, "traced": 100}
_NO_NAMESPACE = 77


def _work(library: str) -> None:
    """One worker. For each mode that it reads, it makes some steps and prints the seconds of one."""
    from benchmarks.reference import IMAGES, LABELS, step_function

    tf = importlib.import_module(library)
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    with strategy.scope():
        step = step_function(tf)
    batch = tf.constant(IMAGES), tf.constant(LABELS)

    def eager() -> Any:
        return strategy.run(step, batch)

    steps = {"eager": eager, "traced": tf.function(eager)}
    for line in sys.stdin:
        mode = line.strip()
        steps[mode]()  # this waits for the other worker
        start = time.perf_counter()
        for _ in range(_STEPS[mode]):
            steps[mode]()
        print((time.perf_counter() - start) / _STEPS[mode], flush=True)


def _start(library: str, first_port: int, index: int) -> subprocess.Popen[str]:
    cluster = {"worker": [f"127.0.0.1:{first_port + at}" for at in range(2)]}
    config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
    return subprocess.Popen(
        [sys.executable, "-m", __spec__.name, library],
        env=os.environ | {"TF_CONFIG": config, "TF_CPP_MIN_LOG_LEVEL": "3"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if library == "tfbind" else subprocess.DEVNULL,
        text=True,
    )


def _turn(pair: list[Any], mode: str) -> float:
    for worker in pair:
        print(mode, file=worker.stdin, flush=True)
    return max(float(worker.stdout.readline()) for worker in pair)


def _measure() -> None:
    """Both clusters stay up, and take turns."""
    with contextlib.ExitStack() as stack:
        pairs = {peer: [_start(peer, 20000 + 2 * at, i) for i in range(2)] for at, peer in enumerate(_PEERS)}
        for worker in sum(pairs.values(), []):
            stack.callback(worker.kill)
        for mode in _STEPS:
            rounds = [{peer: _turn(pair, mode) for peer, pair in pairs.items()} for _ in range(ROUNDS + 1)]
            report(mode, {peer: [times[peer] for times in rounds[1:]] for peer in pairs})


def run() -> None:
    # TensorFlow's own server listens on every interface, so this runs only where there is just loopback.
    measure = ["timeout", "600", sys.executable, "-m", __spec__.name]
    done = subprocess.run([sys.executable, _ROOT / "tools" / "loopback.py", *measure], cwd=_ROOT)
    if done.returncode == _NO_NAMESPACE:
        print("  skipped: this system does not permit a network namespace")
    else:
        done.check_returncode()


if __name__ == "__main__":
    _work(sys.argv[1]) if sys.argv[1:] else _measure()
