"""TensorFlow's C API as it is: `lib.TF_*` and `lib.TFE_*`, with the `ffi` that makes their arguments.

Nothing here is guarded: a wrong argument can end the process, as it would in C.
"""

from tfbind._native.handles import live_handles
from tfbind._native.library import ffi, lib
from tfbind._native.library import path as library_path

__all__ = ["ffi", "lib", "library_path", "live_handles"]
