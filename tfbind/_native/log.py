"""Which messages of the runtime's log reach standard error.

The library has one level, which it reads as it loads and which the C API cannot change. No level fits: a
start without a GPU is an error to it, lost records are a warning, and a placement is information. So it
logs everything, and csrc/stderr.c corrects the severities and applies TF_CPP_MIN_LOG_LEVEL as it is at
that moment. Unset, that is 1 (warnings), or 0 if verbose logging has been asked for.

Where the filter cannot be put in place, the whole log is shown.
"""

import contextlib
from collections.abc import Iterator

from tfbind._native._ffi import ffi, lib

ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "0"}  # while the library loads

# Phrases of a message's first line, which names its source file. The first that matches decides.
_AT_LEAST = {  # the severities of what is only written when a program asks for it
    "logging_ops.cc:": 1,
    "ignore_errors_dataset_op.cc:": 1,
    "] Executing op ": 3,
    " placer.cc:": 3,
    "/placer.cc:": 3,
    "] Device mapping": 3,
}
_ONLY_INFORMATION = (
    # Starting up
    "failed call to cuInit",
    "Cannot dlopen some GPU libraries",
    "Could not load dynamic library",
    "TF-TRT Warning",
    "Unable to register cu",
    "computation placer already registered",
    # Errors that are raised anyway, and the end of a dataset
    "OP_REQUIRES failed at",
    "rendezvous is aborting",
    "Executor start aborting",
    "BaseCollectiveExecutor::StartAbort",
    "Aborting Ring",
    "Skipping cancelled",
    "bfc_allocator.cc:",
    "tensor_slice_reader.cc:",
    "Error occurred when finalizing GeneratorDataset iterator",
    # Remarks that change no result
    "% of free system memory",
    "meta_optimizer.cc:",
    "op_level_cost_estimator.cc:",
    "loop_optimizer.cc:",
    "Optimization loop failed",
    "was changed by",
)


@contextlib.contextmanager
def filtering() -> Iterator[None]:
    """A scope in which to load the library, whose log is filtered from then on."""
    rules = _AT_LEAST | dict.fromkeys(_ONLY_INFORMATION, 0)
    lib.tfb_filter_stderr("".join(f"{severity}{phrase}\n" for phrase, severity in rules.items()).encode())
    try:
        yield
    finally:
        lib.tfb_filter_library_only()


def settle_level() -> None:
    """Log an empty message, as older libraries read `ENVIRONMENT` only at their first."""
    if address := lib.tfb_symbol(b"TF_Log"):
        ffi.cast("void (*)(int, const char*, ...)", address)(0, b"")
