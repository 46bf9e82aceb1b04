"""Finding results that a kernel has left unwritten, by having glibc fill all memory that it hands out."""

import ctypes
import os

import tfbind as tf

_M_PERTURB = -6


def bytes_of(work, filling):
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_PERTURB, filling)
    try:
        results = tf.nest.flatten(work(), expand_composites=True)
    finally:
        mallopt(_M_PERTURB, 0)
    tensors = [x for x in results if isinstance(x, tf.Tensor) and (x.dtype.is_numeric or x.dtype.is_bool)]
    return [x.numpy().tobytes() for x in tensors]


def abort_if_unwritten(work):
    """End the process if what `work` returns changes with the filling, and only with that."""
    first = bytes_of(work, 0x41)
    other = bytes_of(work, 0xBD)
    if first != other and all(
        bytes_of(work, 0x41) == first and bytes_of(work, 0xBD) == other for _ in range(10)
    ):
        os.write(2, b"Check failed: a result holds unwritten memory")
        os.abort()
