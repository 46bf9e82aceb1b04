"""Every call of tests/records, as it is and with large inputs. RECORDS=math,nn chooses files of records."""

import contextlib
import functools
import importlib
import logging
import math
import os
import statistics
import time
import warnings
from typing import Any

import numpy as np

from benchmarks.turns import in_worker, report

_PEERS = "tfbind", "tensorflow"
_ELEMENTS, _LONGEST, _TURN = 1 << 18, 0.002, 0.001  # of a large input; seconds that end its growth; of a turn
_SLOW, _SHOWN = 1 / 1.3, 25
# Ways to make a call's arrays `times` larger. The first that the function accepts is taken.
_GROWTHS = [
    lambda arrays, times: [np.concatenate([x] * times) if x.ndim else x for x in arrays],
    lambda arrays, times: [np.concatenate([arrays[0]] * times), *arrays[1:]],
    lambda arrays, times: [np.stack([x] * times) for x in arrays],
    lambda arrays, times: [np.stack([arrays[0]] * times), *arrays[1:]],
]


@functools.cache
def _records() -> dict[str, Any]:
    from tests.harness.record import all_records

    found = all_records([name for name in os.environ.get("RECORDS", "").split(",") if name])
    return {name: record for name, record in found.items() if not record.raises and record.seed is None}


@functools.lru_cache(1)
def _work(peer: str, name: str, growth: int, times: int) -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    tf, record = importlib.import_module(peer), _records()[name]
    arrays = _GROWTHS[growth](record.inputs, times) if times > 1 else record.inputs
    work = functools.partial(record.call, tf, [*map(tf.constant, arrays)])
    work()
    return work


def _turn(*case: Any) -> float:
    work, calls, start = _work(*case), 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < _TURN or not calls:
        work()
        calls += 1
    return seconds / calls


def _large(name: str) -> tuple[int, int] | None:
    """How to grow a call's inputs. They grow in steps, so that one with quadratic work stops early."""
    largest = max((x.size for x in _records()[name].inputs), default=0)
    for growth in range(len(_GROWTHS) if largest else 0):
        with contextlib.suppress(Exception):  # the function refuses such inputs
            times = 1
            while times * largest < _ELEMENTS:
                times = min(times * 8, math.ceil(_ELEMENTS / largest))
                if max(in_worker(peer, _turn, peer, name, growth, times) for peer in _PEERS) > _LONGEST:
                    break
            return growth, times
    return None


def _measured(rounds: int, *case: Any) -> dict[str, list[float]]:
    turns = [[in_worker(peer, _turn, peer, *case) for peer in _PEERS] for _ in range(rounds)]
    return dict(zip(_PEERS, map(list, zip(*turns))))


def _ratio(times: dict[str, list[float]]) -> float:
    return statistics.median(theirs / ours for ours, theirs in zip(*times.values()))


def run() -> None:
    for size in "small", "large":
        rows = {}
        for name in _records():
            if growth := (0, 1) if size == "small" else _large(name):
                with contextlib.suppress(Exception):  # TensorFlow refuses some that tfbind takes
                    first = _measured(3, name, *growth)
                    rows[name] = _measured(25, name, *growth) if _ratio(first) < 0.9 else first
        ratios = {name: _ratio(times) for name, times in rows.items()}
        slow = sum(ratio < _SLOW for ratio in ratios.values())
        mean = statistics.geometric_mean(ratios.values())
        print(f" {len(rows)} {size} calls: geometric mean {mean:.2f}×; {slow} under {_SLOW:.2f}×. Worst:")
        for name in sorted(ratios, key=ratios.__getitem__)[: max(5, min(slow, _SHOWN))]:
            report(name, rows[name])
