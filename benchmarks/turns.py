"""Measuring in turns. Each peer has a process of its own, and only one of them works at a time."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

Work = Callable[[], Any]
ROUNDS = int(os.environ.get("ROUNDS", 40))
_TURN_SECONDS = 0.025
_REST_SECONDS = 0.01  # for the last peer's idle threads to stop spinning
_prepared: list[Work] = []
_workers: dict[str, ProcessPoolExecutor] = {}


def installed(peer: str) -> bool:
    """Whether an optional peer is there."""
    return peer == "C" or importlib.util.find_spec(peer) is not None


def _prepare(peer: str, make: Callable[[Any], Work]) -> int:
    """Make the work, warm it up, and say how many calls fill a turn."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    _prepared[:] = [make(None if peer == "C" else importlib.import_module(peer))]
    if _turn(1) < 5:  # a function that makes variables is compiled in each of its first two calls
        _turn(1)
    if (each := _turn(1)) > _TURN_SECONDS * 5:
        return 1
    _turn(min(40, round(1 / each)))  # enough runs for any peer to finish compiling or batching
    calls = 1
    while (each := _turn(calls)) * calls < _TURN_SECONDS / 3:
        calls *= 3
    return max(1, round(_TURN_SECONDS / each))


def _turn(calls: int) -> float:
    work = _prepared[0]
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def _turn_from(core: int, calls: int) -> float:
    """A turn that starts on this core, and may use all. The cores of a shared host differ in speed."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[core % len(cores)]])
    os.sched_setaffinity(0, cores)
    return _turn(calls)


def in_worker(peer: str, function: Callable[..., Any], *args: Any) -> Any:
    """Call a module-level function in the peer's process."""
    if peer not in _workers:
        _workers[peer] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    return _workers[peer].submit(function, *args).result()


def end_workers() -> None:
    """Let each peer start afresh. Large work leaves a heap on which small work is slower."""
    while _workers:
        _workers.popitem()[1].shutdown()


def in_turns(makers: dict[str, Callable[[Any], Work]], rounds: int = ROUNDS) -> dict[str, list[float]]:
    """Seconds per call, per round. A peer is a module's name, and may be followed by ":" and a label.

    A maker is a module-level function, or a partial of one, that gets the module and returns the work.
    """
    makers = {peer: make for peer, make in makers.items() if installed(peer.partition(":")[0])}
    calls = {peer: in_worker(peer, _prepare, peer.partition(":")[0], make) for peer, make in makers.items()}
    times: dict[str, list[float]] = {peer: [] for peer in makers}
    for core in range(rounds):
        for peer in makers:
            time.sleep(_REST_SECONDS)
            times[peer].append(in_worker(peer, _turn_from, core, calls[peer]))
    return times


def both(make: Callable[..., Work], *args: Any, **more: Callable[[Any], Work]) -> dict[str, list[float]]:
    """`in_turns` for work that is written once for tfbind and TensorFlow, and for any further peers."""
    return in_turns({**dict.fromkeys(("tfbind", "tensorflow"), functools.partial(make, *args)), **more})


def whole_processes(
    commands: dict[str, Sequence[str]], rounds: int = 3
) -> tuple[dict[str, list[float]], ...]:
    """For Python command lines: the seconds until each prints a line, and its peak memory in bytes."""
    seconds: dict[str, list[float]] = {peer: [] for peer in commands}
    memory: dict[str, list[float]] = {peer: [] for peer in commands}
    for _ in range(rounds + 1):
        for peer, args in commands.items():
            start = time.perf_counter()
            command = [sys.executable, "-u", *args]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
                process.stdout.readline()
                seconds[peer].append(time.perf_counter() - start)
                process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise RuntimeError(f"{command} failed.")
            memory[peer].append(usage.ru_maxrss * 1024)
    # The first round only fills the disk cache.
    return tuple({peer: values[1:] for peer, values in table.items()} for table in (seconds, memory))


def _readable(value: float, unit: str) -> str:
    if unit == "bytes":
        return f"{value / 2**20:.0f} MiB"
    scale, name = (1e6, "µs") if value < 2e-3 else (1e3, "ms") if value < 1 else (1, "s")
    return f"{value * scale:.4g} {name}"


def report(title: str, measured: dict[str, list[float]], unit: str = "seconds") -> dict[str, float]:
    """Print a row, and return each peer's ratio to the first. Above 1, the first is ahead.

    A time is the median of the turns, and a ratio the median of the rounds' own ratios, since a shared host
    slows a core for seconds at a time.
    """
    (_, ours), *peers = measured.items()
    ratios, cells = {}, []
    for peer, theirs in peers:
        ratios[peer] = statistics.median(b / a for a, b in zip(ours, theirs))
        cells.append(f"{peer} {_readable(statistics.median(theirs), unit)} = {ratios[peer]:.2f}×")
    print(f"  {title:<34} {_readable(statistics.median(ours), unit):>10} | " + " | ".join(cells), flush=True)
    return ratios


def report_mean(title: str, rows: Sequence[dict[str, float]]) -> None:
    """Print the geometric mean of the ratios of the peers that are in every row."""
    peers = [peer for peer in rows[0] if all(peer in row for row in rows)]
    means = [f"{peer} {math.prod(row[peer] for row in rows) ** (1 / len(rows)):.2f}×" for peer in peers]
    print(f"  {title:<34} {'':>10} | " + " | ".join(means), flush=True)
