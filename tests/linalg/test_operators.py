"""Each linear operator agrees with its dense matrix, and with TensorFlow's operator."""

import numpy as np
import pytest
import tensorflow

import tfbind as tf

POSITIVE = {"is_self_adjoint": True, "is_positive_definite": True}


def numbers(*shape, dtype=np.float64):
    rng = np.random.default_rng(shape)
    return (rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype == np.complex128 else 0)).astype(
        dtype
    )


def definite(size, dtype):
    half = numbers(2, size, size, dtype=dtype)
    return half @ half.conj().swapaxes(-1, -2) + np.eye(size)


def operators(tf, dtype, hide=lambda x: x):
    """Operators of batch shape [2] and size 6. `hide` gets each of their tensors."""

    def of(kind, *args, **options):
        args = [hide(x) if isinstance(x, np.ndarray) else x for x in args]
        return getattr(tf.linalg, f"LinearOperator{kind}")(*args, **options)

    def some(*shape):
        return numbers(*shape, dtype=dtype)

    def full(size):
        return of("FullMatrix", some(2, size, size), is_non_singular=True)

    def positive(size):
        return of("FullMatrix", definite(size, dtype), **POSITIVE)

    def diag(size):
        return of("Diag", (np.abs(some(2, size)) + 1).astype(dtype), **POSITIVE)

    def tril():
        return of("LowerTriangular", some(2, 6, 6) + 3 * np.eye(6), is_non_singular=True)

    return {
        "full": lambda: full(6),
        "positive": lambda: positive(6),
        "diag": lambda: of("Diag", some(2, 6)),
        "positive diag": lambda: diag(6),
        "identity": lambda: of("Identity", 6, [2], dtype),
        "scaled": lambda: of("ScaledIdentity", 6, some(2)),
        "tril": tril,
        "tridiag": lambda: of("Tridiag", some(2, 3, 6)),
        "tridiag sequence": lambda: of("Tridiag", [hide(x) for x in some(3, 2, 6)], "sequence"),
        "adjoint": lambda: of("Adjoint", full(6)),
        "inversion": lambda: of("Inversion", positive(6)),
        "low rank": lambda: of("LowRankUpdate", diag(6), some(2, 6, 2)),
        "general low rank": lambda: of("LowRankUpdate", tril(), some(6, 2), some(2, 2), some(1, 6, 2)),
        "composition": lambda: of("Composition", [tril(), diag(6), full(6)]),
        "gram": lambda: (lambda x: of("Composition", [x, x.H], **POSITIVE))(tril()),
        "kronecker": lambda: of("Kronecker", [full(2), full(3)]),
        "positive kronecker": lambda: of("Kronecker", [positive(3), diag(2)]),
        "blocks": lambda: of("BlockDiag", [positive(2), diag(4)]),
        "block triangle": lambda: of(
            "BlockLowerTriangular", [[full(2)], [of("FullMatrix", some(4, 2)), diag(4)]]
        ),
        "circulant": lambda: of("Circulant", np.fft.fft(some(2, 6)), dtype),
        "circulant 2D": lambda: of("Circulant2D", np.fft.fft2(some(2, 2, 3)), dtype),
        "circulant 3D": lambda: of("Circulant3D", np.fft.fftn(some(2, 1, 3, 2), axes=(1, 2, 3)), dtype),
        "toeplitz": lambda: of("Toeplitz", some(2, 6), some(2, 6)[:, [0, 5, 4, 3, 2, 1]]),
        "householder": lambda: of("Householder", some(2, 6)),
        "permutation": lambda: of(
            "Permutation", np.array([[1, 2, 0, 3, 5, 4], [5, 0, 1, 2, 3, 4]], np.int32), dtype
        ),
    }


NAMES = list(operators(tf, np.float64))
each = pytest.mark.parametrize("name", NAMES)


def close(ours, expected, label=""):
    assert ours.shape == expected.shape, label
    np.testing.assert_allclose(ours, expected, rtol=1e-7, atol=1e-8, err_msg=label)


def uses(op, x):
    return {
        "matmul": op.matmul(x),
        "adjoint matmul": op.matmul(tf.linalg.adjoint(x), adjoint=True, adjoint_arg=True),
        "matvec": op.matvec(x[..., 0]),
        "solve": op.solve(x),
        "adjoint solve": op.solve(tf.linalg.adjoint(x), adjoint=True, adjoint_arg=True),
        "solvevec": op.solvevec(x[..., 0]),
        "determinant": op.determinant(),
        "log_abs_determinant": op.log_abs_determinant(),
        "to_dense": op.to_dense(),
        "diag_part": op.diag_part(),
        "trace": op.trace(),
        "add_to_tensor": op.add_to_tensor(tf.ones([6, 6], op.dtype)),
        "cond": op.cond(),
        "adjoint": op.H.to_dense(),
        "inverse": op.inverse().to_dense(),
        "shape": op.shape_tensor(),
    }


def dense_uses(a, x):
    h = a.conj().swapaxes(-1, -2)
    return {
        "matmul": a @ x,
        "adjoint matmul": h @ x,
        "matvec": (a @ x)[..., 0],
        "solve": np.linalg.solve(a, x),
        "adjoint solve": np.linalg.solve(h, x),
        "solvevec": np.linalg.solve(a, x)[..., 0],
        "determinant": np.linalg.det(a),
        "log_abs_determinant": np.linalg.slogdet(a)[1],
        "to_dense": a,
        "diag_part": np.diagonal(a, axis1=-2, axis2=-1),
        "trace": np.trace(a, axis1=-2, axis2=-1),
        "add_to_tensor": a + 1,
        "cond": np.linalg.cond(a),
        "adjoint": h,
        "inverse": np.linalg.inv(a),
        "shape": np.array(a.shape),
    }


@each
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_every_method_agrees_with_the_dense_matrix(name, dtype):
    op, theirs = operators(tf, dtype)[name](), operators(tensorflow, dtype)[name]()
    dense, x = theirs.to_dense().numpy(), numbers(3, 1, 6, 4, dtype=dtype)
    expected = dense_uses(dense, x)
    for label, found in uses(op, tf.constant(x)).items():
        close(found.numpy(), expected[label], label)
    assert (op.name, op.shape, op.dtype.name) == (theirs.name, tuple(theirs.shape), theirs.dtype.name)
    assert type(op.inverse()).__name__ == type(theirs.inverse()).__name__ or name == "permutation"
    close(op[::-1].to_dense().numpy(), dense[::-1])
    close(op[1, None].to_dense().numpy(), dense[1, None])
    op.assert_non_singular()
    if op.is_self_adjoint:
        close(np.sort(op.eigvals().numpy().real), np.linalg.eigvalsh(dense))
    if op.is_self_adjoint and op.is_positive_definite:
        close(op.cholesky().to_dense().numpy(), np.linalg.cholesky(dense))
        op.assert_positive_definite()


@each
def test_sizes_that_are_known_only_when_the_graph_runs(name):
    def hide(x):
        return tf.compat.v1.placeholder_with_default(x, [None] * x.ndim)

    x = numbers(3, 1, 6, 4)
    found = tf.function(lambda: uses(operators(tf, np.float64, hide)[name](), hide(x)), autograph=False)()
    for label, expected in dense_uses(operators(tf, np.float64)[name]().to_dense().numpy(), x).items():
        close(found[label].numpy(), expected, label)


@each
def test_an_operator_passes_through_functions_and_loops(name):
    op = operators(tf, np.float64)[name]()
    step = tf.function(lambda op: tf.while_loop(lambda i, _: i < 2, lambda i, op: (i + 1, op), (0, op))[1])
    for given in op, operators(tf, np.float64)[name]():
        back = step(given)
        assert type(back) is type(op)
        close(back.to_dense().numpy(), op.to_dense().numpy())
    assert step.experimental_get_tracing_count() == 1


@each
def test_variables_are_read_at_each_use_and_get_gradients(name):
    def gradients(tf):
        made = []

        def variable(x):
            made.append(tf.Variable(x))
            return made[-1]

        op = operators(tf, np.float64, lambda x: variable(x) if x.dtype == float else x)[name]()
        assert {x.ref() for x in op.variables} == {x.ref() for x in made}
        for x in made:
            x.assign(x * 1.5)
        with tf.GradientTape() as tape:
            total = tf.reduce_sum(op.solve(numbers(6, 2)) ** 2)
        return [total, *tape.gradient(total, made)]

    for ours, theirs in zip(gradients(tf), gradients(tensorflow), strict=True):
        close(ours.numpy(), theirs.numpy())


def test_products_and_solves_of_operators():
    made = {name: make() for name, make in operators(tf, np.float64).items()}
    for left in made.values():
        for right in made.values():
            a, b = left.to_dense().numpy(), right.to_dense().numpy()
            close((left @ right).to_dense().numpy(), a @ b, f"{left} @ {right}")
            close(left.solve(right).to_dense().numpy(), np.linalg.solve(a, b), f"{left} into {right}")
    for left, right, kind in [
        ("diag", "scaled", "diag"),
        ("scaled", "scaled", "scaled"),
        ("diag", "tril", "tril"),
        ("tril", "diag", "tril"),
        ("blocks", "blocks", "blocks"),
        ("circulant", "circulant", "circulant"),
    ]:
        assert type(made[left] @ made[right]) is type(made[kind])


def test_structure_is_used_where_the_dense_matrix_would_take_terabytes():
    linalg, count = tf.linalg, 1000
    small, x = linalg.LinearOperatorFullMatrix(2 * np.eye(count)), np.ones(count**2)
    diag = linalg.LinearOperatorDiag(4 * x)
    for op in (
        diag,
        linalg.LinearOperatorKronecker([small, small]),
        linalg.LinearOperatorLowRankUpdate(diag, np.zeros([count**2, 1])),
        linalg.LinearOperatorCirculant(4 * x, tf.float64),
        linalg.LinearOperatorBlockDiag([diag]),
    ):
        close(op.solvevec(x).numpy(), x / 4)
        np.testing.assert_allclose(op.log_abs_determinant(), count**2 * np.log(4))


def test_blocks_take_a_part_each():
    for name in "blocks", "block triangle":
        op, x = operators(tf, np.float64)[name](), numbers(6)
        close(tf.concat(op.matvec([x[:2], x[2:]]), -1).numpy(), op.matvec(x).numpy())
        close(tf.concat(op.solvevec([x[:2], x[2:]], True), -1).numpy(), op.solvevec(x, True).numpy())


def test_linalg_functions_take_operators():
    op = operators(tf, np.float64)["positive kronecker"]()
    dense, x = op.to_dense(), tf.constant(numbers(2, 6, 6))
    for name in "adjoint", "cholesky", "det", "diag_part", "inv", "logdet", "trace":
        found = getattr(tf.linalg, name)(op)
        close(
            getattr(found, "to_dense", lambda x=found: x)().numpy(), getattr(tf.linalg, name)(dense).numpy()
        )
    close(tf.linalg.solve(op, x).numpy(), tf.linalg.solve(dense, x).numpy())
    close(tf.matmul(x, op, transpose_a=True).numpy(), tf.matmul(x, dense, transpose_a=True).numpy())


def test_an_update_with_a_zero_weight_is_still_solved():
    """TensorFlow inverts the weights, and gives NaN."""
    base = tf.linalg.LinearOperatorDiag([1.0, 2.0])
    op = tf.linalg.LinearOperatorLowRankUpdate(base, [[1.0], [1.0]], [0.0])
    np.testing.assert_allclose(op.solvevec([1.0, 1.0]), [1, 0.5])


def test_zeros():
    op = tf.linalg.LinearOperatorZeros(2, 3, [4], is_square=False, is_self_adjoint=False)
    close(op.matmul(tf.ones([3, 5])).numpy(), np.zeros([4, 2, 5]))
    close(op.diag_part().numpy(), np.zeros([4, 2]))


def test_a_subclass_needs_only_its_shape_and_product():
    class Doubling(tf.linalg.LinearOperator):
        def _shape(self):
            return tf.TensorShape([2, 2])

        def _matmul(self, x, adjoint=False, adjoint_arg=False):
            return 2 * (tf.linalg.adjoint(x) if adjoint_arg else x)

    np.testing.assert_allclose(Doubling(tf.float32).solvevec([2.0, 4.0]), [1, 2])


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda L: L.LinearOperatorDiag(1.0), ValueError, "at least 1 dim"),
        (lambda L: L.LinearOperatorDiag([1.0]).matmul(tf.ones([2, 2])), ValueError, "incompatible"),
        (lambda L: L.LinearOperatorDiag([1.0]).matmul(np.ones([1, 1])), TypeError, "float64"),
        (lambda L: L.LinearOperatorDiag([1.0], is_self_adjoint=False), ValueError, "is_self_adjoint"),
        (lambda L: L.LinearOperatorDiag([1.0]).cholesky(), ValueError, "is_positive_definite"),
        (lambda L: L.LinearOperatorDiag([0.0]).assert_non_singular(), tf.errors.OpError, "Singular"),
        (lambda L: L.LinearOperatorFullMatrix([[1.0, 2]]).determinant(), NotImplementedError, "square"),
        (lambda L: L.LinearOperatorZeros(2).inverse(), ValueError, "no inverse"),
        (lambda L: L.LinearOperatorIdentity(-1), ValueError, "non-negative"),
        (lambda L: L.LinearOperatorPermutation([0, 0]), ValueError, "each of 0 to 1"),
        (lambda L: L.LinearOperatorKronecker([]), ValueError, "at least one"),
        (lambda L: L.LinearOperatorIdentity(2) @ L.LinearOperatorIdentity(3), ValueError, "incompatible"),
    ],
)
def test_mistakes_are_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(tf.linalg)


def test_a_tridiagonal_matrix_of_one_entry():
    op = tf.linalg.LinearOperatorTridiag([[2.0]], "matrix")
    assert op.to_dense().numpy().tolist() == [[2]] and op.solvevec([4.0]).numpy().tolist() == [2]


@pytest.mark.parametrize(("writer", "reader"), [(tf, tensorflow), (tensorflow, tf)])
def test_a_saved_function_of_operators_crosses(writer, reader, tmp_path):
    def arguments(linalg):
        diag = linalg.LinearOperatorDiag([1.0, 2.0])
        update = linalg.LinearOperatorLowRankUpdate(diag, [[1.0], [0.0]])
        return [linalg.LinearOperatorIdentity(2), linalg.LinearOperatorZeros(2), update]

    module = writer.Module()
    module.traces = writer.function(lambda ops: [op.trace() for op in ops], autograph=False)
    module.traces(arguments(writer.linalg))
    writer.saved_model.save(module, str(tmp_path))
    found = reader.saved_model.load(str(tmp_path)).traces(arguments(reader.linalg))
    assert [float(x) for x in found] == [2, 0, 4]
