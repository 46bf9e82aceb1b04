"""Where TensorFlow's gradient is wrong or missing, or its kernel is, the references are slopes and NumPy."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.derivatives import check_finite_differences, evaluate
from tests.harness.record import Record, Samples
from tests.records.linalg_decompositions import phase_free, polar_factor
from tests.records.linalg_solvers import diagonals, regular
from tests.records.sparse import record, sparse

rand = Samples(__name__)
C = np.complex128

CASES = [
    Record("linalg.det", rand(3, 3, dtype=C)),
    Record("linalg.det", np.eye(3)),
    Record("linalg.slogdet", rand(3, 3, dtype=C)),
    Record("linalg.sqrtm", regular(2, 2, dtype=C)),
    Record("linalg.expm", rand(2, 2) * 4),
    Record("linalg.tridiagonal_solve", diagonals(3, 4, dtype=C), rand(4, dtype=C)),
    Record("linalg.banded_triangular_solve", rand(1, 3, low=1), rand(2, 3, 1)),
    Record("linalg.svd", rand(3, 2, dtype=C), fn=polar_factor),
    Record("linalg.svd", rand(2, 3, dtype=C), fn=phase_free("svd", full_matrices=True)),
    Record(
        "linalg.eigh_tridiagonal", rand(3), rand(2), fn=phase_free("eigh_tridiagonal", eigvals_only=False)
    ),
    Record("einsum", "...ij,...jk", rand(2, 1, 2, 3), rand(3, 3, 2)),
    Record("raw_ops.MatrixDiagV2", diagonal=rand(2, 3), k=[0, 1], num_rows=-1, num_cols=-1, padding_value=0),
    Record("raw_ops.MatrixDiagPartV2", input=rand(3, 3), k=[-1, 1], padding_value=0),
    Record("signal.rfft2d", rand(3, 6), [2, 3]),
    Record("signal.irfft", rand(5, dtype=C), [4]),
    record("SparseTensor", sparse(), rand(), fn=lambda tf, x, y: x * y),
    record("SparseTensor", sparse(), rand(4, low=1), fn=lambda tf, x, y: x / y),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.names[0])
def test_gradients_are_slopes_to_second_order(case):
    levels = evaluate(tf, case, [tf.constant(array) for array in case.inputs], 2)
    assert any(grad is not None for grad in levels[1])
    check_finite_differences(tf, case, levels)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
@pytest.mark.parametrize("lengths, axes", [(None, None), (None, [2, 0]), ([5, 2], [0, -2])])
def test_transforms_over_any_axes_are_numpys(name, norm, lengths, axes):
    x = rand(3, 3, 4, dtype=float if name == "rfft" else C)
    ours = getattr(tf.signal, f"{name}nd")(tf.constant(x), lengths, axes, norm)
    np.testing.assert_allclose(ours, getattr(np.fft, f"{name}n")(x, lengths, axes, norm), atol=1e-12)


def test_log_determinant_of_a_singular_matrix_has_the_pseudo_inverse_as_gradient():
    x = tf.constant(np.array([[[1.0, 2], [3, 6]], [[1, 2], [3, 4]]]))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.linalg.logdet(x)
    np.testing.assert_allclose(tape.gradient(y, x), np.linalg.pinv(x, 1e-12).swapaxes(1, 2))


@pytest.mark.parametrize(
    "call, error",
    [
        (lambda x: tf.linalg.qr(x, full_matrices=True)[0], NotImplementedError),
        (lambda x: tf.linalg.svd(x, full_matrices=True)[1], NotImplementedError),
        (lambda x: tf.linalg.lstsq(x, x, fast=False), ValueError),
    ],
)
def test_gradients_that_are_not_defined_are_refused(call, error):
    x = tf.constant(rand(4, 2))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = call(x)
    with pytest.raises(error, match="gradient only"):
        tape.gradient(y, x)


@pytest.mark.parametrize("jit_compile", [False, True])
def test_a_traced_expm_squares_as_often_as_each_matrix_needs(jit_compile):
    def with_slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.linalg.expm(x)
        return y, tape.gradient(y, x)

    x = tf.constant(np.array([[[0.1, 0.2], [0, 0.3]], [[1, 9], [-8, 2]], [[-1e15, 0], [0, 0]]]))
    traced = tf.function(with_slope, jit_compile=jit_compile)(x)
    np.testing.assert_allclose(traced, with_slope(x), atol=1e-12)
    np.testing.assert_allclose(traced[0][2], [[0, 0], [0, 1]], atol=1e-12)
