"""Process-wide switches that decide how work is run."""

import os

from tfbind._native.library import lib
from tfbind._runtime.observers import Observer

eager = False
shortcuts = True
generation = 0  # rises with each change after which a native function must choose anew how to run
epoch = 0  # rises with those, and with each other one after which a call must look for its function anew
observers: tuple[Observer, ...] = ()


def observe(observer: Observer, is_on: bool) -> None:
    """Add or remove an observer."""
    global observers
    observers = (*(x for x in observers if x is not observer), *[observer] * is_on)
    changed(routes=False)


def missed(work: str, reason: str, times: int = 1) -> None:
    """Tell the observers why work that may repeat takes the ordinary route."""
    for observer in observers:
        observer.missed(work, reason, times)


def changed(routes: bool = True) -> None:
    """Start a new `epoch`, and with `routes` a new `generation`."""
    global epoch, generation
    epoch, generation = epoch + 1, generation + routes


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every `function` run its Python on each call instead of a graph, which helps debugging."""
    global eager
    eager = bool(run_eagerly)
    changed(routes=False)


def functions_run_eagerly() -> bool:
    """Whether `run_functions_eagerly` is on."""
    return eager


# `config.experimental.enable_op_determinism` sets it. The library reads the same variable.
determinism = os.environ.get("TF_DETERMINISTIC_OPS", "").lower() in ("1", "true")


def refuse_if_deterministic(what: str, remedy: str, error: type[Exception] = RuntimeError) -> None:
    """Raise if op determinism is on, which `what` would break."""
    if determinism:
        raise error(f"Op determinism is enabled, but {what} would differ from run to run. {remedy}")


def set_shortcuts(enabled: bool) -> None:
    """Turn all of tfbind's shortcuts on or off. They change the speed, and at most a result's rounding.

    They are on unless the process started with `TFBIND_SHORTCUTS=0` in its environment.
    """
    global shortcuts
    shortcuts = bool(enabled)
    lib.tfb_set_shortcuts(shortcuts)
    changed()


def get_shortcuts() -> bool:
    """Whether tfbind takes its shortcuts."""
    return shortcuts


if (_setting := os.environ.get("TFBIND_SHORTCUTS") or "1") not in ("0", "1"):
    raise ValueError(f"TFBIND_SHORTCUTS must be 0 or 1, but is {_setting!r}.")
set_shortcuts(_setting == "1")
