"""Process-wide switches that decide how work is run."""

import os

eager = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every `function` run its Python on each call instead of a graph, which helps debugging."""
    global eager
    eager = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """Whether `run_functions_eagerly` is on."""
    return eager


# `config.experimental.enable_op_determinism` sets it. The library reads the same variable.
determinism = os.environ.get("TF_DETERMINISTIC_OPS", "").lower() in ("1", "true")


def refuse_if_deterministic(what: str, remedy: str, error: type[Exception] = RuntimeError) -> None:
    """Raise if op determinism is on, which `what` would break."""
    if determinism:
        raise error(f"Op determinism is enabled, but {what} would differ from run to run. {remedy}")
