import numpy as np

from tests.harness.record import Record, Samples

rand = Samples(__name__)
C = np.complex128


def cholesky(tf, x):
    return tf.linalg.cholesky(tf.matmul(x, x, adjoint_b=True) + tf.eye(3, dtype=x.dtype))


def phase_free(name, **options):
    """The values, and the magnitudes of the vectors, whose phases are the kernel's choice."""

    def call(tf, *args):
        values, *vectors = getattr(tf.linalg, name)(*args, **options)
        return values, *(tf.math.real(v * tf.math.conj(v)) for v in vectors)

    return call


def polar_factor(tf, x):
    _, u, v = tf.linalg.svd(x)
    return tf.matmul(u, v, adjoint_b=True)


RECORDS = [
    Record("linalg.cholesky", rand(2, 3, 3), fn=cholesky),
    Record("linalg.cholesky", rand(3, 3, dtype=C), fn=cholesky),
    Record("linalg.qr", rand(2, 4, 3)),
    Record("linalg.qr", rand(3, 3, dtype=C)),
    Record("linalg.qr", rand(2, 4, dtype=C)),
    Record("linalg.qr", rand(2, 3), full_matrices=True, graph="static"),
    Record("linalg.qr", rand(4, 2), full_matrices=True, grad=0),
    Record("linalg.eigh", rand(2, 3, 3)),
    Record("linalg.eigh", rand(3, 3, dtype=C), fn=phase_free("eigh")),
    Record("linalg.eigvalsh", rand(2, 3, 3)),
    Record("linalg.eig eig", rand(2, 3, 3), fn=phase_free("eig")),
    Record("linalg.eig", rand(3, 3, dtype=C), fn=phase_free("eig")),
    Record("eigvals", rand(3, 3)),
    Record("linalg.eigvals", rand(2, 2, dtype=np.complex64), grad=1),
    Record("eig", rand.ints(2, 2), raises=True),
    Record("linalg.svd", rand(2, 3, 3)),
    Record("linalg.svd", rand(4, 2)),
    Record("linalg.svd", rand(2, 4)),
    Record("linalg.svd", rand(3, 2), full_matrices=True, graph="static"),
    Record(
        "linalg.svd", rand(2, 3, dtype=C), fn=phase_free("svd", full_matrices=True), graph="static", grad=1
    ),
    Record("linalg.svd", rand(4, 2), full_matrices=True, grad=0),
    Record("linalg.svd", rand(3, 2, dtype=C), fn=polar_factor, grad=1),
    Record("linalg.svd", rand(2, 3, 2, dtype=C), compute_uv=False),
    Record("linalg.eigh_tridiagonal", rand(4), rand(3), grad=0),
    Record("linalg.eigh_tridiagonal", rand(4), rand(3), select="i", select_range=(1, 2), grad=0),
    Record("linalg.eigh_tridiagonal", rand(4), rand(3), select="v", select_range=(0.0, 9.0), tol=1, grad=0),
    Record(
        "linalg.eigh_tridiagonal",
        rand(4) + 0j,
        rand(3, dtype=C),
        fn=phase_free("eigh_tridiagonal", eigvals_only=False),
        grad=0,
    ),
    Record("linalg.eigh_tridiagonal", rand(4), rand(3), select="x", raises=True),
    Record("linalg.eigh_tridiagonal", rand(3), rand(3), raises=True),
]
