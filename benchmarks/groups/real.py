"""Models of real size, in training and in inference."""

import functools
import math
import os
from typing import Any

from benchmarks.real.floor import floor
from benchmarks.real.libraries import work
from benchmarks.real.models import MODELS
from benchmarks.turns import ROUNDS, in_turns, in_worker, report, report_mean

_TENSORFLOWS = {"tensorflow:oneDNN off": "0", "tensorflow:oneDNN on": "1"}
_PEERS = {"eager": ["torch"], "traced": ["torch", *_TENSORFLOWS], "XLA": ["jax"]}


def _set_onednn(setting: str) -> None:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = setting


def _row(name: str, training: bool, mode: str) -> Any:
    make = functools.partial(work, name, training, mode)
    return report(name, in_turns(dict.fromkeys(["tfbind", *_PEERS[mode]], make), math.ceil(ROUNDS / 4)))


def run() -> None:
    for peer, setting in _TENSORFLOWS.items():
        in_worker(peer, _set_onednn, setting)
    for training, title in (True, "training"), (False, "inference"):
        floors = [f"{name} {in_worker('tfbind', floor, name, training) * 1e3:.1f} ms" for name in MODELS]
        print(f" floors of {title}: {', '.join(floors)}")
        for mode in _PEERS:
            print(f" {title}, {mode}")
            report_mean("geometric mean", [_row(name, training, mode) for name in MODELS])
