"""The process's one eager context, which is made when the first op needs it."""

from __future__ import annotations

import os
import threading
from typing import Any

from tfbind._native import protos
from tfbind._native.handles import call, own
from tfbind._native.library import ffi, lib
from tfbind._runtime import switches
from tfbind._runtime.capacity import check_config

config: Any = protos.ConfigProto(allow_soft_placement=True)  # read once, when the context is made
# Otherwise each nested function call goes through the thread pool.
config.graph_options.optimizer_options.do_function_inlining = True
_handle: Any = None  # lives as long as the process: any tensor may need it until the very end
_lock = threading.RLock()
_forked = _has_threads = False
_has_one_thread = _is_usable = True
devices: list[tuple[str, str]] = []  # full names and types; the one that ops prefer is first


def exists() -> bool:
    """Whether the context has been made, after which `config` has no effect."""
    return _handle is not None


def has_one_thread() -> bool:
    """Whether each pool has one thread. Kernels then run on the calling thread, so they work after a fork."""
    return _has_one_thread


def is_running() -> bool:
    """Whether the context has been made, and by this process."""
    return _handle is not None and not _forked


def is_forked() -> bool:
    """Whether this process was forked after the runtime's threads had started, and so lacks them."""
    return _forked


def note_threads(settings: Any) -> None:
    """Note that the pools of a ConfigProto are about to start, which a fork would lose."""
    global _has_threads, _has_one_thread
    intra = settings.intra_op_parallelism_threads or os.environ.get("TF_NUM_INTRAOP_THREADS")
    inter = settings.inter_op_parallelism_threads or os.environ.get("TF_NUM_INTEROP_THREADS")
    _has_threads, _has_one_thread = True, _has_one_thread and str(intra) == str(inter) == "1"


def _new_context(settings: Any) -> Any:
    check_config(settings)
    note_threads(settings)
    options = own(lib.TFE_NewContextOptions(), lib.TFE_DeleteContextOptions)
    data = settings.SerializeToString()
    call(lib.TFE_ContextOptionsSetConfig, options, data, len(data))
    lib.TFE_ContextOptionsSetDevicePlacementPolicy(options, lib.TFE_DEVICE_PLACEMENT_SILENT)
    return call(lib.tfb_new_context, options)


def handle() -> Any:
    """The TFE_Context."""
    global _handle
    if _handle is None:
        refuse_after_fork("An op")
        with _lock:
            if _handle is None:
                made = _new_context(config)
                _describe(made)
                _handle = made
    return _handle


def _describe(context: Any) -> None:
    devices[:] = sorted(devices_of(context), key=lambda device: device[1] == "CPU")
    only_cpus = devices[0][1] == "CPU"
    is_host = only_cpus and devices[0][0].startswith("/job:localhost/")  # a cluster renames the devices
    lib.tfb_set_context(context, [(len(devices) == 1, only_cpus, is_host, has_one_thread())])
    switches.changed()


def placement_changed() -> None:
    """Invalidate cached ops and shortcuts, after the context's devices or placement rules have changed."""
    _describe(handle())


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
        "threads do not survive a fork. Use multiprocessing's 'spawn' start method. Ops, traced functions "
        "and sessions also run in the child if both pools were set to one thread before the first op."
    )


def refuse_after_fork(what: str) -> None:
    """Raise `fork_error` in a child that was forked after the runtime's threads had started."""
    if _forked:
        raise fork_error(what)


def refuse_functions_after_fork(what: str) -> None:
    """`refuse_after_fork`, except in a child that can run functions because it needs no pool."""
    if _forked and not (_has_one_thread and _is_usable):
        raise fork_error(what)


def _after_fork() -> None:
    global _forked, _handle, _is_usable, _lock
    _forked, _lock = _has_threads, threading.RLock()
    switches.changed()
    if _forked and not lib.tfb_set_forked():
        _handle, _is_usable = None, False  # a thread was in the runtime at the fork; its locks stay held


os.register_at_fork(after_in_child=_after_fork)
