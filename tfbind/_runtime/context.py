"""The process's one eager context, which is made when the first op needs it."""

from __future__ import annotations

import os
import threading
from typing import Any

from tfbind._native import protos
from tfbind._native.handles import call, own
from tfbind._native.library import ffi, lib
from tfbind._runtime.capacity import check_config

config: Any = protos.ConfigProto(allow_soft_placement=True)  # read once, when the context is made
config.graph_options.optimizer_options.do_function_inlining = True  # or each inner call goes to the pool
_handle: Any = None  # lives as long as the process: any tensor may need it until the very end
_lock = threading.RLock()
_forked = _one_device = _has_threads = False


def exists() -> bool:
    """Whether the context has been made, after which `config` has no effect."""
    return _handle is not None


def is_plain() -> bool:
    """Whether ops have one device to run on, in the process that made the context."""
    return _one_device and not _forked


def is_running() -> bool:
    """Whether the context has been made, and by this process."""
    return _handle is not None and not _forked


def is_forked() -> bool:
    """Whether this is a child that has lost the runtime's threads."""
    return _forked


def note_threads() -> None:
    """Note that threads are about to start which the runtime needs, and which a fork would lose."""
    global _has_threads
    _has_threads = True


def new_context(settings: Any) -> Any:
    """A TFE_Context, which the caller owns, for a ConfigProto."""
    check_config(settings)
    note_threads()
    options = own(lib.TFE_NewContextOptions(), lib.TFE_DeleteContextOptions)
    data = settings.SerializeToString()
    call(lib.TFE_ContextOptionsSetConfig, options, data, len(data))
    lib.TFE_ContextOptionsSetDevicePlacementPolicy(options, lib.TFE_DEVICE_PLACEMENT_SILENT)
    return call(lib.TFE_NewContext, options)


def handle() -> Any:
    """The TFE_Context."""
    global _handle, _one_device
    if _handle is None:
        refuse_after_fork("An op")
        with _lock:
            if _handle is None:
                made = new_context(config)
                _one_device = len(devices_of(made)) == 1
                lib.tfb_set_context(made, _one_device)
                _handle = made
    return _handle


def devices_changed() -> None:
    """Retire the kept ops, after the context's devices have been replaced."""
    lib.tfb_set_context(handle(), _one_device)


def devices_of(context: Any) -> list[tuple[str, str]]:
    """The full name and the type of each device of a TFE_Context."""
    devices = own(call(lib.TFE_ContextListDevices, context), lib.TF_DeleteDeviceList)
    fields = (lib.TF_DeviceListName, lib.TF_DeviceListType)
    found = [
        [ffi.string(call(get, devices, i)).decode() for get in fields]
        for i in range(lib.TF_DeviceListCount(devices))
    ]
    return [(name, kind) for name, kind in found]


def fork_error(what: str) -> RuntimeError:
    """The error for work that needs the runtime's threads in a forked child, which has none of them."""
    return RuntimeError(
        f"{what} cannot run in a process that was forked after tfbind's first op, because the runtime's "
        "threads do not survive a fork. Use multiprocessing's 'spawn' start method."
    )


def refuse_after_fork(what: str) -> None:
    """Raise `fork_error` in a child that was forked after the runtime's threads had started."""
    if _forked:
        raise fork_error(what)


def _after_fork() -> None:
    global _forked, _handle, _lock
    _forked, _lock = _has_threads, threading.RLock()
    if _forked and not lib.tfb_set_forked():
        _handle = None  # another thread was inside it, and may hold its locks for ever


os.register_at_fork(after_in_child=_after_fork)
