# Written by tools/generate_keras_stubs.py.
from keras.ops.linalg import (
    cholesky as cholesky, cholesky_inverse as cholesky_inverse, det as det, eig as eig, eigh as eigh,
    inv as inv, jvp as jvp, lstsq as lstsq, lu_factor as lu_factor, matrix_power as matrix_power,
    matrix_rank as matrix_rank, norm as norm, pinv as pinv, qr as qr, solve as solve,
    solve_triangular as solve_triangular, svd as svd
)
