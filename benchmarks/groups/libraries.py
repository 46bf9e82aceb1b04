"""TensorFlow Probability, GPflow, Sonnet and DeepXDE, on tfbind and on TensorFlow."""

import functools
from typing import Any

from benchmarks.turns import Work, in_turns, report, report_mean, whole_processes
from tests.libraries import TASKS

_IMPORTS = {
    "tensorflow_probability": ".distributions",
    "gpflow": "",
    "sonnet": "",
    "deepxde": "",
}


def _task(name: str, tf: Any) -> Work:
    if tf.__name__ == "tfbind":
        tf.install()
    from tests.libraries import programs

    return programs.task(name)


def _row(name: str) -> dict[str, float]:
    return report(name, in_turns(dict.fromkeys(("tfbind", "tensorflow"), functools.partial(_task, name)), 9))


def run() -> None:
    report_mean("eager", [_row(name) for name in TASKS])
    report_mean("traced", [*(_row(f"traced:{name}") for name in TASKS), _row("poisson_equation")])
    for name, part in _IMPORTS.items():
        code = f"import os; os.environ['DDE_BACKEND'] = 'tensorflow'; import {name}; print({name}{part})"
        commands = {"tfbind": ["-c", f"import tfbind; tfbind.install(); {code}"], "tensorflow": ["-c", code]}
        report(f"import {name}", whole_processes(commands, 1)[0])
