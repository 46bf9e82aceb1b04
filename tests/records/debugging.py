"""Assertions: each passes on one input and raises TensorFlow's error on another."""

import numpy as np

from tests.harness.record import Lib, Record, Samples

rand = Samples(__name__)
LOW, HIGH, CUBE = rand.ints(2, 3, low=1), rand.ints(3, low=6, high=9), rand.ints(4, 4, 3)
FLOATS = rand(3)
SPARSE = Lib(lambda tf: tf.SparseTensor([[0, 1]], [2], [2, 3]))


def both(name, passing, failing):
    def checked(tf, *args):
        check = getattr(tf.debugging, name)(*args)
        # In a graph the check is an op, which runs only if a result depends on it.
        if check is None:
            return tf.constant(1)
        with tf.control_dependencies([check]):
            return tf.constant(1)

    return [
        Record(f"debugging.{name}", *passing, fn=checked, grad=0),
        Record(f"debugging.{name}", *failing, fn=checked, raises=True),
    ]


def shapes(*pairs):
    return (list(pairs),)


RECORDS = [
    *both("Assert", (np.array(True), [LOW]), (np.array(False), ["why", LOW], 2)),
    *both("assert_equal", (LOW, LOW), (LOW, HIGH, "why", -1)),
    *both("assert_equal", (LOW[:0], HIGH), (LOW, FLOATS)),
    *both("assert_equal", (["a"], ["a"]), (["a"], ["b"])),
    *both("assert_none_equal", (LOW, HIGH), (LOW, LOW[0])),
    *both("assert_less", (LOW, HIGH), (LOW, LOW)),
    *both("assert_less_equal", (LOW, LOW), (HIGH, LOW)),
    *both("assert_greater", (HIGH, 5), (LOW, LOW)),
    *both("assert_greater_equal", (LOW, LOW), (LOW, HIGH)),
    *both("assert_positive", (LOW,), (LOW * 0,)),
    *both("assert_negative", (-abs(FLOATS),), (LOW * 0,)),
    *both("assert_non_negative", (LOW * 0,), (-LOW,)),
    *both("assert_non_positive", (LOW * 0,), (LOW,)),
    *both("assert_near", (FLOATS, FLOATS + 1e-16), (FLOATS, FLOATS + 1e-9)),
    *both("assert_near", (FLOATS * 1j, FLOATS * 1.01j, 0.02), (FLOATS, FLOATS + 0.1, 0.0, 0.05)),
    *both("assert_rank", (LOW, 2), (LOW, 1)),
    *both("assert_rank", (SPARSE, np.array(2, np.int32)), (LOW, [2])),
    *both("assert_rank_at_least", (LOW, 1), (LOW, 3)),
    *both("assert_rank_in", (LOW, (1, 2)), (LOW, (0, 3))),
    *both("assert_scalar", (np.array(1),), (HIGH,)),
    *both("assert_type", (LOW, "int32"), (LOW, "int64")),
    *both("assert_integer", (LOW,), (FLOATS,)),
    *both("assert_proper_iterable", ([LOW],), (LOW,)),
    *both("assert_shapes", shapes((LOW, ("N", "D")), (HIGH, ("D",)), (CUBE, "MM.")), shapes((CUBE, "NNN"))),
    *both("assert_shapes", shapes((CUBE, (..., 4, None)), (LOW, ("*", 3))), shapes((CUBE, (4, 4)))),
    *both("assert_shapes", shapes((np.array(1), (1,)), (HIGH[:1], ()), (LOW, None)), shapes((HIGH, ()))),
    *both("assert_shapes", shapes((SPARSE, (2, "D")), (HIGH, "D")), shapes((LOW, ("N", ...)))),
    Record("debugging.assert_same_float_dtype", [FLOATS, None], grad=0, graph=None),
    Record("debugging.assert_same_float_dtype", [FLOATS], Lib(lambda tf: tf.float32), raises=True),
    Record("debugging.assert_same_float_dtype", [LOW], raises=True),
    *(Record("debugging.is_numeric_tensor", value, graph=None) for value in (LOW, LOW > 1, 1)),
    Record("debugging.check_numerics", FLOATS, "why"),
    Record("debugging.check_numerics", FLOATS * np.inf, "why", raises=True),
    Record("debugging.assert_all_finite", FLOATS, "why"),
    Record("debugging.assert_all_finite", FLOATS * np.nan, "why", raises=True),
]
