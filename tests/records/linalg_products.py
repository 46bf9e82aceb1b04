import numpy as np

from tests.harness.record import Const, Lib, Plain, Record, Samples

rand = Samples(__name__)
C, F = np.complex128, np.float32


def sparse_kernel(tf, a, b, **options):
    return tf.linalg.matmul(a, b, a_is_sparse=True, **options)


def widened(tf, a, b):
    return tf.matmul(a, b, transpose_b=True, output_type=tf.int32)


def raw(op, *names, **attrs):
    return lambda tf, *inputs: getattr(tf.raw_ops, op)(**dict(zip(names, inputs)), **attrs)


RECORDS = [
    Record("matmul", rand(2, 3), rand(3, 4)),
    Record("matmul", rand(2, 3, dtype=C), rand(3, 4, dtype=C)),
    Record("matmul", rand(3, 2), rand(4, 3), transpose_a=True, transpose_b=True),
    Record("matmul", rand(3, 2, dtype=C), rand(3, 4, dtype=C), adjoint_a=True),
    Record("matmul", rand(2, 3, dtype=C), rand(4, 3, dtype=C), transpose_b=True),
    Record("linalg.matmul", rand(2, 2, 3), rand(3, 4)),
    Record("linalg.matmul", rand(2, 1, 2, 3), rand(4, 3), transpose_b=True),
    Record("linalg.matmul", rand(2, 3), rand(2, 3, 4)),
    Record("linalg.matmul", rand(2, 1, 3, 2, dtype=C), rand(3, 4, 3, dtype=C), True, adjoint_b=True),
    Record("linalg.matmul", rand(0, 2, 3), rand(3, 4)),
    Record("linalg.matmul", rand(2, 2, 0), rand(0, 4)),
    Record("linalg.matmul", rand(2, 3), [[1], [2], [3]]),
    Record("linalg.matmul", rand.ints(2, 3), rand.ints(3, 2)),
    Record("linalg.matmul", rand(2, 3, dtype=F), rand(3, 2, dtype=F), fn=sparse_kernel),
    Record(
        "linalg.matmul",
        rand(3, 2, dtype=F),
        rand(4, 3, dtype=F),
        fn=sparse_kernel,
        adjoint_a=True,
        transpose_b=True,
    ),
    Record("linalg.matmul", rand.ints(2, 3, dtype=np.int8), rand.ints(4, 3, dtype=np.int8), fn=widened),
    Record("raw_ops.BatchMatMul", rand(2, 3, 2), rand(2, 3, 4), fn=raw("BatchMatMul", "x", "y", adj_x=True)),
    Record(
        "raw_ops.BatchMatMulV3", rand(2, 2, 3), rand(3, 4), fn=raw("BatchMatMulV3", "x", "y", Tout="float64")
    ),
    Record("matmul", rand(3), rand(3, 2), raises=True),
    Record("matmul", rand(2, 3), rand(2, 3), raises=True),
    Record("matmul", rand(2, 2), rand(2, 2, dtype=F), raises=True),
    Record("matmul", rand(2, 2), rand(2, 2), transpose_b=True, adjoint_b=True, raises=True),
    Record("linalg.matvec", rand(2, 3, 4), rand(4)),
    Record("linalg.matvec", rand(3, 2, dtype=C), rand(2, 3, dtype=C), adjoint_a=True),
    Record("linalg.cross", rand(2, 3), rand(2, 3)),
    *(
        Record("tensordot", rand(2, 3, 4), rand(3, 4, 2), axes)
        for axes in (0, 2, [[0, -1], [2, 1]], (1, 0), [[], []], Const(np.int32([[2], [1]])))
    ),
    Record("linalg.tensordot", rand(2, 3, 4), rand(3, 4, 2), np.int32([[-1, 0], [1, 2]])),
    Record("tensordot", rand(3), rand(3), 1),
    Record("tensordot", rand(2, 3), rand(3, 2), 1),
    *(
        Record("tensordot", rand(2, 3), rand(3, 2), axes, raises=True)
        for axes in (3, -1, [[0], [0, 1]], [[5], [0]])
    ),
    *(
        Record("einsum", equation, *(rand(*shape) for shape in shapes))
        for equation, *shapes in [
            ("ij,jk", (2, 3), (3, 4)),
            ("bA", (2, 3)),
            ("ii", (3, 3)),
            ("iji->j", (3, 2, 3)),
            ("ij->", (2, 3)),
            ("i, j -> ji", (2,), (3,)),
            (",i->i", (), (3,)),
            ("iij,kl->li", (2, 2, 3), (4, 2)),
            ("bqhd,bkhd->bhqk", (2, 3, 2, 2), (2, 4, 2, 2)),
            ("...i,ij->...j", (2, 2, 3), (3, 4)),
            ("...ij,...jk->...ik", (2, 1, 2, 3), (3, 3, 2)),
            ("i...j,j...->...i", (2, 1, 3), (3, 2, 4)),
            ("i...ik->...", (2, 3, 2, 4)),
            ("...i->i", (3,)),
            ("ij,jk,kl->il", (2, 3), (3, 4), (4, 2)),
            ("...ab,bc,...cd,d->...a", (2, 1, 2, 3), (3, 2), (3, 2, 4), (4,)),
            ("i,i,ii", (3,), (3,), (3, 3)),
        ]
    ),
    Record("linalg.einsum", "...ij,kj->...k", rand(2, 2, 3, dtype=C), rand(4, 3, dtype=C)),
    Record("einsum", "ab,bc,cd", rand(2, 3), rand(3, 4), rand(4, 2), optimize="optimal"),
    Record("einsum", "ab,bc", rand(2, 2, dtype=F), Plain(rand(2, 2))),
    *(
        Record("einsum", equation, rand(2, 3), rand(3, 2), raises=True)
        for equation in ("ij", "ij,jk->iz", "ij,jk->ii", "i1,jk", "ij,ik", "ijk,kl")
    ),
    Record("einsum", "ij,jk,kl", rand(2, 3), rand(3, 2), rand(2), raises=True),
    Record("einsum", "ij", rand(2, 3), unknown=1, raises=True),
    Record("eye", 3),
    Record("eye", 2, 3, [2, 1], "bool"),
    Record("linalg.eye", np.array(3), np.array(2), np.int32([2]), "complex64"),
    Record("eye", 2, batch_shape=Lib(lambda tf: tf.TensorShape([3]))),
    Record("eye", 0),
    Record("eye", 2.0, raises=True),
    Record("eye", -1, raises=True),
    Record("linalg.matrix_transpose", rand(2, 3, 4)),
    Record("linalg.matrix_transpose", rand(2, 3, dtype=C), conjugate=True),
    Record("linalg.matrix_transpose", rand(3), raises=True),
    Record("linalg.adjoint", rand(2, 2, 3, dtype=C)),
    Record("linalg.band_part", rand(2, 3, 4), 1, 0),
    Record("linalg.band_part", rand(3, 3), -1, 1),
    Record("linalg.trace", rand(2, 3, 4)),
    Record("linalg.trace", rand(3), raises=True),
    Record("linalg.diag", rand(2, 3)),
    Record("linalg.diag", rand(2, 3), k=1),
    Record("linalg.diag", rand(3), k=-1, num_rows=4, num_cols=5, padding_value=7),
    Record("linalg.diag", rand(2, 3, 3), k=(-1, 1), align="LEFT_RIGHT"),
    Record("linalg.diag", rand.bools(3)),
    Record("linalg.diag_part", rand(2, 3, 4)),
    Record("linalg.diag_part", rand(3, 4), k=(-1, 2), padding_value=9),
    Record("linalg.set_diag", rand(2, 3, 4), rand(2, 3)),
    Record("linalg.set_diag", rand(3, 4), rand(3, 3), k=(0, 2), align="RIGHT_RIGHT", graph="static"),
    Record("linalg.tensor_diag", rand(2, 3)),
    Record("linalg.tensor_diag_part", rand(2, 3, 2, 3)),
    Record("raw_ops.MatrixDiag", diagonal=rand(2, 3)),
    Record(
        "raw_ops.MatrixDiagV2",
        diagonal=rand(2, 3),
        k=1,
        num_rows=-1,
        num_cols=-1,
        padding_value=0,
        graph="static",
    ),
    Record("raw_ops.MatrixDiagPart", input=rand(2, 3, 4)),
    Record("raw_ops.MatrixDiagPartV2", input=rand(3, 3), k=-1, padding_value=0),
    Record("raw_ops.MatrixSetDiag", input=rand(3, 4), diagonal=rand(3)),
    Record("raw_ops.MatrixSetDiagV2", input=rand(3, 3), diagonal=rand(2, 3), k=[-1, 0], graph="static"),
    Record("norm", rand(2, 3)),
    Record("norm", rand(2, 3, dtype=C), axis=0),
    *(Record("norm", rand(2, 3), order, -1, True) for order in (1, 2, 2.5, np.inf)),
    *(Record("linalg.norm", rand(3, 2, 4), order, (-1, 0)) for order in ("fro", 1, 2, np.inf)),
    Record("norm", rand(3, 2, 4), 2, [0, 1], keepdims=True),
    Record("norm", rand(3, dtype=C), 1),
    Record("norm", np.zeros(3), grad=1),
    *(Record("norm", rand(2, 2), order, raises=True) for order in ("fro", 0, -np.inf)),
    *(Record("norm", rand(2, 2), axis=axis, raises=True) for axis in ([0], (1, 1))),
    Record("norm", rand(2, 2), 3, (0, 1), raises=True),
    Record("norm", rand.ints(2), raises=True),
    Record("linalg.normalize", rand(2, 3), axis=1),
    Record("linalg.normalize", rand(2, 3, dtype=C), 1),
    Record("linalg.l2_normalize", rand(2, 3), 1),
    Record("linalg.global_norm", [rand(2, 3), None, rand(2)]),
]
