"""Operators whose adjoint is their inverse: reflections and permutations."""
# ruff: noqa: ARG002, RUF012  (`_start` reads the hints from `locals()`)

from __future__ import annotations

from typing import Any

import numpy as np

import tfbind as tf
from tfbind._operators import shapes
from tfbind._operators.base import LinearOperator, adjoint_if
from tfbind._operators.specs import make_composite_tensor


class _Unitary(LinearOperator):
    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._matmul(rhs, not adjoint, adjoint_arg)

    def _log_abs_determinant(self) -> tf.Tensor:
        return tf.zeros(self._batch(), self.dtype)

    def _cond(self) -> tf.Tensor:
        return tf.ones(self._batch(), self.dtype.real_dtype)

    def _linop_inverse(self) -> LinearOperator:
        return self.adjoint()


@make_composite_tensor
class LinearOperatorHouseholder(_Unitary):
    """The reflection in the plane at right angles to `reflection_axis`, of shape `[..., N]`."""

    _composite_tensor_fields = ("reflection_axis",)
    _experimental_parameter_ndims_to_matrix_ndims = {"reflection_axis": 1}
    reflection_axis = property(lambda self: self._reflection_axis, doc="The vectors that change their sign.")

    def __init__(
        self,
        reflection_axis: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        self._reflection_axis = shapes.of_rank(reflection_axis, 1, "reflection_axis")
        self._start(self._reflection_axis.dtype, locals(), is_self_adjoint=True, is_positive_definite=False)

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        return [ruler.batch(self._reflection_axis, 1)], *[ruler.size(self._reflection_axis, -1)] * 2

    def _unit(self) -> tf.Tensor:
        axis = tf.convert_to_tensor(self._reflection_axis)
        return axis / tf.norm(axis, axis=-1, keepdims=True)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        x, unit = adjoint_if(x, adjoint_arg), tf.expand_dims(self._unit(), -1)
        return x - 2 * unit * tf.matmul(unit, x, adjoint_a=True)

    def _determinant(self) -> tf.Tensor:
        return -tf.ones(self._batch(), self.dtype)

    def _diag_part(self) -> tf.Tensor:
        unit = self._unit()
        return 1 - 2 * unit * tf.math.conj(unit)

    def _eigvals(self) -> tf.Tensor:
        ones = tf.ones_like(self._reflection_axis)
        return tf.concat([ones[..., 1:], -ones[..., :1]], -1)


@make_composite_tensor
class LinearOperatorPermutation(_Unitary):
    """The matrices that move row `perm[..., i]` of their argument to row `i`."""

    _composite_tensor_fields = ("perm", "dtype")
    _experimental_parameter_ndims_to_matrix_ndims = {"perm": 1}
    perm = property(lambda self: self._perm, doc="The permutations.")

    def __init__(
        self,
        perm: Any,
        dtype: Any = tf.float32,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorPermutation",
    ) -> None:
        self._perm = shapes.of_rank(perm, 1, "perm")
        self._start(dtype, locals(), is_non_singular=True)
        if not self._perm.dtype.is_integer:
            raise TypeError(f"`perm` must be of an integer type, but has dtype {self._perm.dtype.name}.")
        known = tf.get_static_value(self._perm)
        if known is not None and np.any(np.sort(known) != np.arange(known.shape[-1])):
            raise ValueError(f"`perm` must hold each of 0 to {known.shape[-1] - 1} once, but is {known}.")

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        return [ruler.batch(self._perm, 1)], *[ruler.size(self._perm, -1)] * 2

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        perm = tf.expand_dims(tf.argsort(self._perm) if adjoint else self._perm, -1)
        perm, x = shapes.same_batch([perm, adjoint_if(x, adjoint_arg)])
        back = [shapes.size(x, -2), shapes.size(x, -1)]
        count = tf.reduce_prod(tf.shape(x)[:-2])
        found = tf.gather(tf.reshape(x, [count, *back]), tf.reshape(perm, [count, back[0]]), batch_dims=1)
        return tf.ensure_shape(tf.reshape(found, shapes.sizes(x)), x.shape)

    def _places(self) -> tf.Tensor:
        return tf.cast(tf.range(shapes.size(self, -1)), self._perm.dtype)

    def _diag_part(self) -> tf.Tensor:
        return tf.cast(tf.equal(self._perm, self._places()), self.dtype)

    def _to_dense(self) -> tf.Tensor:
        return tf.cast(tf.equal(tf.expand_dims(self._perm, -1), self._places()), self.dtype)
