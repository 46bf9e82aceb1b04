"""Making, converting, reshaping, joining and cutting tensors."""

import numpy as np

from tests.harness.record import Const, Lib, Plain, Record, Samples

rand = Samples(__name__)
C = np.complex128


def ints(*values, dtype=np.int32):
    return np.array(values, dtype)


def raw(op, **kwargs):
    options = {key: kwargs.pop(key) for key in ("grad", "finite", "graph") if key in kwargs}
    return Record(f"raw_ops.{op}", kwargs=kwargs, **options)


def slices(tf, values):
    return tf.IndexedSlices(values, tf.constant([2, 0]), tf.constant([4, 3]))


def sparse(tf, values):
    return tf.SparseTensor([[0, 1], [2, 0]], values, [3, 4])


FILLING = [
    *(
        Record(f, shape)
        for f in ("zeros", "ones")
        for shape in ([2, 3], (), 3, [0, 2], ints(2, 1), Plain(np.array([2])))
    ),
    *(Record("zeros", [2], dtype) for dtype in ("bool", "string", "int64", "complex64", "bfloat16", "uint8")),
    *(Record("ones", [2], dtype) for dtype in ("bool", "float16", "complex128")),
    Record("zeros", [np.array(2, np.int32), 3]),
    Record("zeros", ints(2, 3, dtype=np.int64)),
    Record("zeros", np.array(2, np.int32)),
    Record("ones", Lib(lambda tf: tf.TensorShape([2, 1]))),
    *(Record("zeros", shape, raises=True) for shape in ([-1], [None, 2], [2.5], [[2, 2]])),
    Record("ones", [2], "string", raises=True),
    *(
        Record(f, x)
        for f in ("zeros_like", "ones_like")
        for x in (rand(2, 3), rand.bools(2), [1, 2], 1.5, rand(0, 2))
    ),
    Record("zeros_like", ["a", "b"]),
    Record("zeros_like", rand(2), "int32"),
    Record("ones_like", rand.ints(2), dtype="float64"),
    Record("fill", [2, 3], rand()),
    Record("fill", ints(2, 1, dtype=np.int64), "a"),
    Record("fill", [], 7),
    Record("fill", [2], [1, 2], raises=True),
    Record("one_hot", rand.ints(2, 3, low=-1), 4),
    Record("one_hot", [0, 2], np.array(3, np.int32), 5, -1, 0),
    Record("one_hot", 1, 3, on_value=0.5, dtype="float64"),
    Record("one_hot", rand.ints(2, 2, dtype=np.uint8), 5, "y", "n", axis=1),
    Record("one_hot", [1], 2, True, False),
    Record("one_hot", [1], 2, off_value=-1),
    Record("one_hot", [1], 2, dtype="int64"),
    Record("one_hot", [1], 2, 1, 0.5, raises=True),
    Record("one_hot", [1], 2, 1.5, dtype="int32", raises=True),
    Record("one_hot", [1], -2, raises=True),
]

_EXTREMES = np.array([-np.inf, -1e30, -300.7, -1.5, 0, 200.2, 7e4, 3e9, 1e19, 1e30, np.inf], np.float32)
CASTING = [
    *(
        Record("cast", rand(2, 3, low=0), dtype)
        for dtype in ("float32", "float64", "int32", "bool", "complex128", "uint8")
    ),
    *(Record("cast", rand(3), dtype, grad=1, finite=False) for dtype in ("float16", "bfloat16")),
    *(Record("cast", rand(3, dtype=C), dtype) for dtype in ("float64", "complex64", "int32")),
    *(Record("cast", x, "float64") for x in (0.25, [1, 2], True, rand.bools(3), Plain(rand(2)), 2**40)),
    Record("cast", rand(2, 3), fn=lambda tf, x: tf.cast(slices(tf, x), tf.float32)),
    Record("cast", rand(2), fn=lambda tf, x: tf.cast(sparse(tf, x), tf.float32)),
    Record("cast", ["1"], "float32", raises=True),
    Record("cast", 1, "nothing", raises=True),
    Record("dtypes.cast", rand.ints(2), Lib(lambda tf: tf.dtypes.half)),
    *(
        Record("saturate_cast", _EXTREMES, dtype, grad=0)
        for dtype in ("int8", "uint8", "int32", "uint32", "float16", "bfloat16", "float32", "float64")
    ),
    *(
        Record("saturate_cast", ints(-(2**40), -3, 300, 2**62, dtype=np.int64), dtype)
        for dtype in ("uint8", "int32", "float16")
    ),
    *(
        Record("saturate_cast", np.array([1e300 - 2j, 1 - 1e300j]), dtype, grad=0)
        for dtype in ("complex64", "float32")
    ),
    Record("saturate_cast", rand(3), "float32"),
    Record("bitcast", rand.ints(2, 3), "uint8"),
    Record("bitcast", rand.ints(3, 2), "int64"),
    Record("bitcast", rand.ints(3), "int64", raises=True),
]

SHAPES = [
    *(
        Record(f, x)
        for f in ("shape", "size", "rank")
        for x in (rand(2, 3), rand(), rand(0, 2), [[1, 2]], "a")
    ),
    *(
        Record(f, rand(2), fn=lambda tf, x, f=f: getattr(tf, f)(sparse(tf, x)))
        for f in ("shape", "size", "rank")
    ),
    *(Record(f, rand(2, 3), Lib(lambda tf: tf.int64)) for f in ("shape", "size")),
    Record("shape_n", [rand(2), rand(3, 1)], "int64"),
    Record("ensure_shape", rand(2, 3), [None, 3]),
    Record("ensure_shape", rand(2), None),
    Record("ensure_shape", rand(2, 3), [3, None], raises=True),
    Record("broadcast_dynamic_shape", ints(2, 1, 3), [4, 1]),
    Record("broadcast_dynamic_shape", [2], [3], raises=True),
    *(
        Record(
            "broadcast_static_shape",
            fn=lambda tf, pair=pair: tf.broadcast_static_shape(*map(tf.TensorShape, pair)),
            raises=pair == ([2], [3]),
            graph=None,
        )
        for pair in (([2, 1, None, None], [5, 1, 3]), (None, [2]), ([0, 1], []), ([2], [3]))
    ),
    Record("unravel_index", ints(5, 7), [3, 4]),
    Record("unravel_index", [12], [3, 4], raises=True),
    *(Record(f, x) for f in ("identity", "stop_gradient") for x in (rand(2), [1, 2], "a")),
    *(
        Record(f, rand(2, 3), fn=lambda tf, x, f=f: getattr(tf, f)(slices(tf, x)))
        for f in ("identity", "stop_gradient")
    ),
    Record("identity", rand(2), fn=lambda tf, x: tf.identity(sparse(tf, x))),
    Record("identity_n", [rand(2), rand.ints(3), rand(1, dtype=C)]),
    Record("identity_n", [rand(2), rand(3)], fn=lambda tf, xs: tf.identity_n(xs)[0]),
    Record("guarantee_const", rand.ints(2)),
    raw("CheckNumerics", tensor=rand(3), message="x"),
    raw("CheckNumericsV2", tensor=rand(3), message="x"),
    raw("PlaceholderWithDefault", input=rand(3), shape=[None]),
]

REARRANGING = [
    *(
        Record("reshape", rand(2, 3), shape)
        for shape in ([3, 2], (-1,), ints(1, -1, 2), ints(6, dtype=np.int64))
    ),
    Record("reshape", rand(2, 3), [np.array(3, np.int32), -1]),
    Record("reshape", rand(1), []),
    Record("reshape", rand(0, 3), [3, 0]),
    Record("reshape", [1, 2], Lib(lambda tf: tf.TensorShape([2, 1]))),
    *(Record("reshape", rand(2, 3), shape, raises=True) for shape in ([4], [-1, -1], [None, 3], [2.0, 3.0])),
    *(Record("expand_dims", rand(2, 3), axis) for axis in (0, -1, [1], np.array(-2, np.int32))),
    *(Record("expand_dims", rand(2), axis, raises=True) for axis in (None, 2)),
    *(Record("squeeze", rand(1, 2, 1), axis) for axis in (None, 0, -1, [0, 2], [])),
    Record("squeeze", rand(1, 2), 1, raises=True),
    *(
        Record("transpose", rand(2, 3, 4), perm)
        for perm in (None, [1, 2, 0], ints(2, 0, 1), Plain(np.array([0, 2, 1])))
    ),
    Record("transpose", rand(2, 3, 4), [-1, 0, 1], grad=0),
    *(Record("transpose", rand(2, 3, dtype=dtype), conjugate=True) for dtype in (C, np.float64)),
    Record("transpose", rand()),
    Record("transpose", rand(2, 3), [0, 0], raises=True),
    *(Record("reverse", rand(2, 3), axis) for axis in ([0], [-1, 0], [], ints(1))),
    Record("reverse", rand(2, 3), 0, raises=True),
    raw("Reverse", tensor=rand(2, 3), dims=[False, True]),
    Record("reverse_sequence", rand(3, 4), ints(0, 2, 4), 1),
    Record("reverse_sequence", rand(4, 2, 3), [1, 3, 4], seq_axis=0, batch_axis=2),
    Record("reverse_sequence", rand(2, 2), [3, 1], 1, raises=True),
    Record("roll", rand(2, 5), 2, -1),
    Record("roll", rand(3, 5), ints(1, -7, 1), [0, 1, 1]),
    *(Record("broadcast_to", x, [2, 4, 3]) for x in (rand(3), rand(2, 1, 1), rand(), rand(2, 4, 3))),
    Record("broadcast_to", rand(1, 3), ints(0, 3, dtype=np.int64)),
    Record("broadcast_to", rand(2), [3], raises=True),
    *(
        Record("tile", rand(2, 3), times)
        for times in ([2, 1], ints(3, 2), [0, 2], ints(1, 2, dtype=np.int64))
    ),
    Record("tile", rand(), Const(ints())),
    Record("tile", rand(2, 1, 2, 1, 2), [1, 2, 2, 1, 2]),
    Record("tile", rand(2, 3), [2], raises=True),
    *(
        Record("repeat", rand(2, 3), counts, axis)
        for counts, axis in (
            (2, None),
            (2, 0),
            ([3], -1),
            (0, 1),
            ([2, 0, 1], 1),
            ([3, -1], 0),
            (ints(1, 3), 0),
            (ints(0, 0, 0), -1),
            (np.array(2, np.int64), -2),
            ([1, 0, 2, 1, 1, 3], None),
        )
    ),
    Record("repeat", 3, 4),
    Record("repeat", "a", [2], 0),
    Record("repeat", rand(0, 2), 2, 0),
    *(
        Record("repeat", rand(2, 3), *rest, raises=True)
        for rest in (([1, 2], 1), (2, 2), ([[1]], 0), (-1, 0), (1.5, 0))
    ),
]

PIECES = [
    *(
        Record("concat", [rand(2, 3), rand(2, 1), rand(2, 0)], axis)
        for axis in (1, -1, np.array(-1, np.int32))
    ),
    Record("concat", (rand(1, 2, dtype=C), rand(3, 2, dtype=C)), 0),
    Record("concat", [[1, 2], rand(2)], 0),
    Record("concat", [[1], [], [2]], 0),
    Record("concat", [rand(2)], 0),
    Record("concat", rand(2, 2), 0),
    *(
        Record("concat", values, 0, raises=True)
        for values in ([rand(2), rand.ints(2)], [rand(1, 2), rand(1, 3)], [1, 2], [])
    ),
    raw("Concat", concat_dim=1, values=[rand(2, 1), rand(2, 2)]),
    *(
        Record(
            "concat gather",
            rand(2, 3),
            rand(2, 3),
            fn=lambda tf, x, y, axis=axis: tf.gather(tf.concat([x, y], axis), [1, 0, 1]) ** 2,
        )
        for axis in (0, 1, -1, -2)
    ),
    Record(
        "identity cast gather",
        rand(3, 2),
        fn=lambda tf, x: tf.gather(tf.identity(tf.cast(x, tf.float32)), [2, 2]),
    ),
    *(Record("stack", [rand(2, 3), rand(2, 3)], axis) for axis in (0, 1, -1, -3)),
    *(Record("stack", values) for values in ([1, 2], [], [1, rand()], rand(2, 2), [[rand(), 1], [2, 3]])),
    Record("stack", [[1, 2], [3, 4]], 1),
    Record("stack", [rand(2), rand(2)], 2, raises=True),
    Record("stack", [rand(2), rand(3)], raises=True),
    Record(
        "parallel_stack",
        [rand(2), rand(2)],
        fn=lambda tf, xs: tf.function(tf.parallel_stack)(xs),
        grad=0,
        graph=None,
    ),
    *(Record("unstack", rand(2, 3), axis=axis, graph="static") for axis in (0, -1)),
    Record("unstack", rand(2, 3), 3, 1),
    Record("unstack", rand(0, 3), graph="static"),
    Record("unstack", rand(3, 2), fn=lambda tf, x: tf.unstack(x, 3)[1]),
    *(Record("unstack", rand(2, 3), raises=True, **how) for how in ({"axis": 2}, {"num": 3})),
    *(Record("split", rand(2, 6), how, -1) for how in (1, 3, [1, -1, 2], [6, 0], Plain(np.array([2, 4])))),
    Record("split", rand(4, 2), ints(1, 3), num=2),
    Record("split", rand(4, 2), 2, np.array(0, np.int32)),
    Record("split", rand(4), fn=lambda tf, x: tf.split(x, [1, 3])[1]),
    *(Record("split", rand(5), how, raises=True) for how in (2, 0, [1, 1], Const(np.array(5)))),
    Record("slice", rand(3, 4), [1, 0], [2, -1]),
    Record("slice", rand(3, 4), ints(1, 2, dtype=np.int64), ints(0, 1, dtype=np.int64)),
    Record("slice", rand(3), [2], [2], raises=True),
    Record("strided_slice", rand(4, 5), [0, 4], [3, 0], [2, -1]),
    Record("strided_slice", rand(4, 5), ints(1, 1), ints(2, 3), shrink_axis_mask=1, end_mask=2),
    Record("strided_slice", rand(2, 3, 4), [0, 0, 1], [0, 0, 3], [1, 1, 1], 4, 0, 2, 1),
    Record("strided_slice", rand(4), [0], [3], [0], raises=True),
    Record("Tensor", rand(3, 4), fn=lambda tf, x: x[::-1, None, 1] ** 3),
    raw("TensorStridedSliceUpdate", input=rand(4, 3), begin=[0], end=[4], strides=[2], value=rand(2, 3)),
    raw("TensorStridedSliceUpdate", input=rand(4, 3), begin=[1], end=[3], strides=[1], value=rand(3)),
    *(Record("pad", rand(2, 3), [[1, 0], [2, 1]], mode) for mode in ("CONSTANT", "reflect", "SYMMETRIC")),
    Record("pad", rand(3), fn=lambda tf, x: tf.pad(x, [[2, 1]], "REFLECT") ** 3),
    Record("pad", rand(2), np.array([[1, 2]]), constant_values=1.5),
    Record("pad", rand(2), [[np.array(1, np.int32), 0]], constant_values=rand()),
    *(Record("pad", ["a"], [[1, 1]], **how) for how in ({}, {"constant_values": "b"})),
    *(
        Record("pad", rand(2), *rest, raises=True)
        for rest in (([[1, 1]], "WRAP"), ([[-1, 0]],), ([[2, 0]], "REFLECT"), ([1, 1],))
    ),
]

GRIDS = [
    *(
        Record("range", *args, grad=0)
        for args in (
            (4,),
            (0,),
            (2, 9, 3),
            (3, 0, -1),
            (2.5,),
            (0, 1, 0.25),
            (2**40, 2**40 + 2),
            (np.array(3, np.int64),),
            (1, np.array(3.0), 0.5),
            (np.array(3, np.int16),),
            (np.array(1, np.int32), 2.5),
        )
    ),
    Record("range", 3, dtype="float64"),
    Record("range", 0, 1, 0.1, "float64"),
    Record("range", np.array(3, np.int32), dtype="float32"),
    *(Record("range", *args, raises=True) for args in ((0, 1, 0), (3, 1), ([1, 2],), (0, 2.5, 1, "int32"))),
    *(
        Record("linspace", rand(), rand(), num)
        for num in (0, 1, 2, 5, np.array(4, np.int32), np.array(1, np.int64))
    ),
    *(Record("linspace", rand(2, 1), rand(3), 4, axis=axis) for axis in (0, 1, -1)),
    Record("linspace", 0.0, 1, 7),
    Record("linspace", 0, 10, 4),
    Record("linspace", rand(dtype=C), 1, 3),
    Record("linspace", 0.0, 1.0, -1, raises=True),
    *(Record("meshgrid", rand(2), rand(3), rand(4), indexing=how) for how in ("xy", "ij")),
    Record("meshgrid", [1, 2], [3, 4, 5]),
    Record("meshgrid", rand(2, 2), rand()),
    Record("meshgrid", rand(3)),
    Record("meshgrid", graph=None),
    *(Record("meshgrid", [1], raises=True, **how) for how in ({"indexing": "yx"}, {"sparse": True})),
]

RECORDS = FILLING + CASTING + SHAPES + REARRANGING + PIECES + GRIDS
