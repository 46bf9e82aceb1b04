"""Elementwise functions of `math`, with their behaviour at the edges of their domains."""

import numpy as np

from tests.harness.record import Const, Lib, Plain, Record, Samples

rand = Samples(__name__)
C = np.complex128
EDGES = np.array([0.0, -0.0, 1.0, -1.0, 2.5, np.inf, -np.inf, np.nan])
SPARSE = Lib(lambda tf: tf.SparseTensor([[0, 1], [1, 0]], [4.0, -0.25], [2, 2]))


def positive(*shape):
    return rand(*shape, low=0.3, high=3)


def unit(*shape):
    return rand(*shape, low=0.1, high=0.9)


def at_edges(name, *args, grad=1, **kwargs):
    """At a kink, a pole or a NaN there is no slope to measure, but the gradient is still TensorFlow's."""
    record = Record(name, *args, grad=grad, finite=False, **kwargs)
    record.names.append("at_edges")
    return record


ANALYTIC = "square sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh negative reciprocal reciprocal_no_nan sigmoid abs sign"
REAL = "erf erfc erfinv erfcinv ndtri lgamma digamma log_sigmoid softplus softsign floor ceil rint round"
SPECIAL = "bessel_i0 bessel_i0e bessel_i1 bessel_i1e bessel_j0 bessel_j1 bessel_k0 bessel_k0e bessel_k1 bessel_k1e bessel_y0 bessel_y1 dawsn expint fresnel_cos fresnel_sin spence"
UNARY = [f"math.{name}" for name in f"{ANALYTIC} {REAL}".split()] + [
    f"math.special.{name}" for name in SPECIAL.split()
]

RECORDS = [Record(name, unit(2, 3)) for name in UNARY]
RECORDS += [
    at_edges(name, EDGES)
    for name in [*UNARY, "math.acosh", "math.real", "math.imag", "math.angle", "math.conj"]
]
RECORDS += [
    Record(f"math.{name}", rand(3, low=0.2, high=0.7, dtype=C))
    for name in f"{ANALYTIC} acosh real imag angle conj".split()
]
RECORDS += [
    Record(f"math.{name}", SPARSE, graph=None)
    for name in "abs negative sign square sqrt tanh erf bessel_i0e bessel_i1e".split()
]
RECORDS += [Record(f"math.{name}", EDGES) for name in ("is_nan", "is_inf", "is_finite")]
RECORDS += [
    Record(f"math.{name}", rand.ints(4, low=-3))
    for name in "abs negative sign square round real imag conj".split()
]

BROADCASTING = "add subtract multiply divide truediv divide_no_nan multiply_no_nan pow floordiv floormod maximum minimum squared_difference atan2 xdivy xlogy xlog1py"
AT_ZERO = ("math.pow", "math.xdivy")  # where TensorFlow's slope is wrong
for name in [f"math.{name}" for name in BROADCASTING.split()] + ["realdiv", "truncatediv"]:
    RECORDS += [
        Record(name, positive(2, 1, 3), positive(4, 1)),
        at_edges(
            name, EDGES[:, None] + 0 * np.ones(8), np.tile(EDGES, (8, 1)), grad=int(name not in AT_ZERO)
        ),
    ]
RECORDS += [
    Record(f"math.{name}", rand(2, 3, dtype=C), rand(3, dtype=C))
    for name in "add subtract multiply divide divide_no_nan pow".split()
]
# For these, TensorFlow's gradient leaves out the conjugate: see autodiff/test_true_derivatives.py.
RECORDS += [
    Record(f"math.{name}", rand(2, 3, dtype=C), rand(3, dtype=C), grad=0)
    for name in "multiply_no_nan squared_difference xdivy xlogy xlog1py".split()
]
RECORDS += [
    Record(name, rand.ints(2, 3, low=-9, high=9), np.array([2, 3, -4], np.int32))
    for name in "add subtract multiply divide truediv math.divide_no_nan math.floordiv math.mod truncatediv truncatemod maximum minimum".split()
]
for name in "equal not_equal less less_equal greater greater_equal".split():
    RECORDS += [
        Record(f"math.{name}", EDGES[:, None], EDGES),
        Record(f"math.{name}", rand.ints(5), 2),
        Record(f"math.{name}", rand(2), rand(3), raises=True),
    ]
RECORDS += [
    Record(f"math.logical_{name}", np.array([[True], [False]]), np.array([True, False]))
    for name in ("and", "or", "xor")
]

RECORDS += [
    Record("math.acosh", positive(3) + 1),
    Record("math.logical_not", rand.bools(4)),
    Record("math.add", np.array([b"a", b"b"], object), "c"),
    Record("math.add", 1, 2),
    Record("math.add", rand(2), Plain(np.ones(2, np.float32))),
    Record("math.add", rand.ints(2), 0.5, raises=True),
    Record("math.add", rand(2), rand(2, dtype=np.float32), raises=True),
    Record("math.multiply", 2, rand(2)),
    Record("math.multiply", rand(0, 3), rand(3)),
    Record("math.divide", 1, 2),
    Record("math.divide", rand.ints(3, dtype=np.uint8), 255),
    Record("math.divide", rand(2), rand.ints(2), raises=True),
    Record("math.truediv", 2.5, rand(2), raises=True),
    Record("math.floordiv", rand.ints(2), 0, raises=True),
    Record("math.divide_no_nan", rand(2), rand.ints(2), raises=True),
    Record("math.pow", rand(4), 3),
    at_edges("math.pow", EDGES[:, None] + 0 * np.ones(6), np.tile(EDGES[2:], (8, 1))),
    at_edges("math.xdivy", EDGES[2:, None] + 0 * np.ones(8), np.tile(EDGES, (6, 1))),
    Record("math.pow", rand.ints(3), -1, raises=True),
    Record("math.round", np.array([0.5, 1.5, 2.5, -0.5])),
    Record("math.round", rand(2, dtype=C), raises=True),
    at_edges("math.abs", np.array([0j, 1j])),
    at_edges("math.sign", np.array([0j, 1j])),
    at_edges("math.pow", np.array([0j, 1j]), np.array([2 + 0j])),
    Record("math.tanh", rand(3, dtype=np.float16)),
    Record("math.conj", np.array([b"a"], object), raises=True),
    Record("math.nextafter", rand(2, 3), rand(3) + 5),
    Record("math.igamma", positive(2, 1), positive(3), grad=1),
    Record("math.igammac", positive(2, 1), positive(3), grad=1),
    Record("math.igamma", Const(positive(2, 1)), positive(3), grad=1),
    Record("math.betainc", Const(positive(3)), Const(positive(3)), unit(3)),
    Record("math.betainc", positive(), positive(), unit(3), grad=1),
    at_edges("math.betainc", np.ones(2), np.ones(2), np.array([0.0, 1.0])),
    at_edges("math.igamma", np.array([1, 2, 0.5, 1]), np.array([0, 0, 0, np.inf])),
    *[at_edges(f"math.special.bessel_{kind}", np.zeros(1), grad=2) for kind in ("i1", "i1e", "j1")],
    Record("math.zeta", Const(positive(2, 1) + 1), positive(3)),
    Record("math.polygamma", Const(np.array([[1.0], [2.0]])), positive(3), tol=10),
    Record("math.lbeta", positive(2, 3)),
    Record("math.lbeta", positive(2, 0), grad=0),
    Record("complex", rand(2, 1), rand(3)),
    Record("complex", 1.0, 2.0),
    Record("complex", rand(2), rand(2, dtype=np.float32), raises=True),
    Record("complex", 1, 2, raises=True),
    Record("math.add_n", [rand(2, 3), rand(2, 3), rand(2, 3)]),
    Record("math.add_n", [rand(2)]),
    Record("math.add_n", [], raises=True),
    Record("math.add_n", [rand(2), rand(3)], raises=True),
    Record(
        "math.add_n",
        [
            rand(3, 2),
            Lib(
                lambda tf: tf.IndexedSlices(
                    tf.constant(np.ones((1, 2))), tf.constant([1]), tf.constant([3, 2])
                )
            ),
        ],
    ),
    Record("math.accumulate_n", [rand(2), rand(2)], shape=[2], tensor_dtype="float64"),
    Record("math.accumulate_n", [rand(2), rand(2)], shape=[3], raises=True),
    Record("math.accumulate_n", [rand(2), rand(2)], tensor_dtype="int32", raises=True),
    Record("math.scalar_mul", rand(), rand(2, 3)),
    Record("math.scalar_mul", rand(2), rand(2), raises=True),
    Record(
        "math.scalar_mul",
        3,
        Lib(lambda tf: tf.IndexedSlices(tf.constant([[1.0]]), tf.constant([1]), tf.constant([3, 1]))),
        graph=None,
    ),
    Record("math.polyval", [rand(), rand(3), rand()], rand(2, 3)),
    Record("math.polyval", [], rand(2)),
    Record("math.polyval", [2.0], rand(2, dtype=np.float32)),
    Record("math.polyval", rand(2), rand(2), raises=True),
    Record("raw_ops.Div", x=rand(2, 3), y=positive(3)),
    Record("raw_ops.Add", x=rand(2, 3), y=rand(3)),
    Record("raw_ops.Inv", x=positive(3)),
    Record("raw_ops.Select", condition=np.array([True, False]), x=rand(2, 3), y=rand(2, 3)),
    Record("raw_ops.SelectV2", condition=np.array([[True], [False]]), t=rand(3), e=rand()),
    Record("raw_ops.ClipByValue", t=rand(8), clip_value_min=np.array(-1.0), clip_value_max=np.array(0.5)),
]
for name in "InvGrad ReciprocalGrad SqrtGrad RsqrtGrad TanhGrad SigmoidGrad".split():
    RECORDS += [
        Record(f"raw_ops.{name}", y=unit(3), dy=rand(3)),
        Record(f"raw_ops.{name}", y=rand(3, dtype=C), dy=rand(3, dtype=C)),
    ]
