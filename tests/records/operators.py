"""Python's operators on tensors: between two, and with a plain value on either side."""

import operator

import numpy as np

from tests.harness.record import Plain, Record, Samples

rand = Samples(__name__)


def applying(function, *args, **options):
    if function in (operator.eq, operator.ne):  # in a session's graph, these compare identities
        options["graph"] = None
    return Record("Tensor", *args, fn=lambda tf, *operands: function(*operands), **options)


def positive(*shape, dtype=np.float64):
    return rand(*shape, low=0.3, high=3, dtype=dtype)


ARITHMETIC = [
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
    operator.floordiv,
    operator.mod,
    operator.pow,
]
ORDER = [operator.lt, operator.le, operator.gt, operator.ge]
RECORDS = []

for f in ARITHMETIC + ORDER + [operator.eq, operator.ne]:
    RECORDS += [
        applying(f, positive(2, 1), positive(3)),
        applying(f, rand.ints(2, 3, low=1), rand.ints(3, low=1)),
        applying(f, positive(3), 2, grad=1),
        applying(f, 1.5, positive(3), grad=1),
        applying(f, 7, rand.ints(3, low=1, dtype=np.int64)),
        applying(f, positive(3, dtype=np.float32), Plain(positive(2, 1)), grad=0),
        applying(f, Plain(positive(2, 1)), positive(3, dtype=np.float32), grad=0),
        applying(f, np.float64(1.5), positive(3, dtype=np.float32), grad=0),
        applying(f, [1, 2, 3], positive(3), grad=0),
        applying(f, positive(2), positive(2, dtype=np.float32), raises=True),
        applying(f, rand.ints(2), 0.5, raises=True),
    ]
for f in ARITHMETIC + ORDER:
    RECORDS += [applying(f, rand(2), rand(3), raises=True), applying(f, rand(2), None, raises=True)]
for f in (operator.and_, operator.or_, operator.xor):
    RECORDS += [
        applying(f, np.array([[True], [False]]), np.array([True, False])),
        applying(f, True, np.array([True, False])),
        applying(f, Plain(np.array([[True], [False]])), np.array([True, False])),
        applying(f, rand.ints(2, 3, high=99), rand.ints(3, high=99)),
        applying(f, 6, rand.ints(3, high=99)),
        applying(f, rand(2), rand(2), raises=True),
        applying(f, rand.bools(2), rand.ints(2), raises=True),
    ]

RECORDS += [
    applying(operator.neg, rand(3)),
    applying(operator.neg, rand.bools(3), raises=True),
    applying(abs, rand(3)),
    applying(abs, rand(3, dtype=np.complex128)),
    applying(operator.invert, rand.bools(3)),
    applying(operator.invert, rand.ints(3)),
    applying(operator.invert, rand(3), raises=True),
    applying(round, rand(3)),
    applying(operator.add, np.array([b"a", b"b"], object), "c"),
    applying(operator.add, "c", np.array([b"a", b"b"], object)),
    applying(operator.mul, rand(3, dtype=np.complex128), 2j),
    applying(operator.truediv, rand.ints(3, dtype=np.int8), 2),
    applying(operator.truediv, rand.bools(3), rand.bools(3), raises=True),
    applying(operator.floordiv, rand.ints(4, low=-9), -2),
    applying(operator.mod, rand.ints(4, low=-9), -2),
    applying(operator.mod, rand.ints(4), 0, raises=True),
    applying(operator.eq, rand(2), rand(3)),
    applying(operator.ne, rand(2), rand(3)),
    applying(operator.eq, rand(2), None),
    applying(operator.ne, rand(2), None),
    applying(operator.eq, np.array([b"a", b"b"], object), "a"),
    applying(operator.matmul, rand(2, 3), rand(3, 2)),
    applying(operator.matmul, rand(2, 2, 3), rand(3, 2)),
    applying(operator.matmul, Plain(rand(2, 3)), rand(3, 2)),
    applying(operator.matmul, rand(2, 3), [[1], [2], [3]]),
    applying(operator.matmul, rand(2, 3), rand(2, 3), raises=True),
    applying(operator.matmul, rand(3), rand(3), raises=True),
]
