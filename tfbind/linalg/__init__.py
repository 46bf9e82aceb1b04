"""Linear algebra on dense matrices and batches of them."""

from typing import TYPE_CHECKING

from tfbind._namespaces import serve_lazily
from tfbind.linalg._decompositions import (
    cholesky,
    det,
    eig,
    eigh,
    eigh_tridiagonal,
    eigvals,
    eigvalsh,
    logdet,
    lu,
    matrix_rank,
    pinv,
    qr,
    slogdet,
    svd,
)
from tfbind.linalg._einsum import einsum
from tfbind.linalg._functions import expm, logm, sqrtm
from tfbind.linalg._matrices import (
    adjoint,
    band_part,
    diag,
    diag_part,
    eye,
    matrix_transpose,
    set_diag,
    tensor_diag,
    tensor_diag_part,
    trace,
)
from tfbind.linalg._norms import norm, normalize
from tfbind.linalg._products import cross, matmul, matvec, tensordot
from tfbind.linalg._solvers import (
    banded_triangular_solve,
    cholesky_solve,
    inv,
    lstsq,
    lu_matrix_inverse,
    lu_reconstruct,
    lu_solve,
    solve,
    triangular_solve,
    tridiagonal_matmul,
    tridiagonal_solve,
)
from tfbind.math._activations import l2_normalize
from tfbind.math._clipping import global_norm

__all__ = [
    "adjoint",
    "band_part",
    "banded_triangular_solve",
    "cholesky",
    "cholesky_solve",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eig",
    "eigh",
    "eigh_tridiagonal",
    "eigvals",
    "eigvalsh",
    "einsum",
    "expm",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "logdet",
    "logm",
    "lstsq",
    "lu",
    "lu_matrix_inverse",
    "lu_reconstruct",
    "lu_solve",
    "matmul",
    "matrix_rank",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "pinv",
    "qr",
    "set_diag",
    "slogdet",
    "solve",
    "sqrtm",
    "svd",
    "tensor_diag",
    "tensor_diag_part",
    "tensordot",
    "trace",
    "triangular_solve",
    "tridiagonal_matmul",
    "tridiagonal_solve",
]

if TYPE_CHECKING:
    from tfbind._operators import *  # noqa: F403

serve_lazily(__name__, ["tfbind._operators"])
