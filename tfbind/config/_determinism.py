"""The switch after which the same inputs and seeds give the same bits."""

from tfbind._native import errors
from tfbind._native.probes import private_function
from tfbind._runtime import switches

_enable = private_function("op determinism", "void(*)(bool)", "_ZN3tsl19EnableOpDeterminismEb")


def enable_op_determinism() -> None:
    """From now on, ops and datasets are deterministic, and a random op without any seed raises."""
    if _enable:
        _enable(True)
    elif not switches.determinism:
        message = "This library has no switch for determinism. Start the process with TF_DETERMINISTIC_OPS=1."
        raise errors.UnimplementedError(None, None, message)
    switches.determinism = True
    switches.changed()


def disable_op_determinism() -> None:
    """The reverse, for tests."""
    if _enable:
        _enable(False)
        switches.determinism = False
        switches.changed()


def is_op_determinism_enabled() -> bool:
    """Whether `enable_op_determinism` has been called."""
    return switches.determinism
