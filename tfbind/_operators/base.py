"""LinearOperator: the checks of each method, and what it does for an operator that knows no better way."""
# ruff: noqa: ARG002  (a `name` only labels nodes)

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import tfbind as tf
from tfbind._dispatch.overloads import overloads_of
from tfbind._operators import hints, shapes, slicing
from tfbind._values.composites import ThroughAll
from tfbind._values.dimension import Dimension
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape


def adjoint_if(x: Any, flag: bool) -> Any:
    """The adjoint of a matrix or an operator if `flag`, or else itself."""
    return tf.linalg.adjoint(x) if flag else x


def _int32(value: Any) -> tf.Tensor:
    return tf.convert_to_tensor(value, tf.int32)


class LinearOperator(tf.Module, CompositeTensor):
    """A batch of matrices of shape `[..., M, N]`, which need not be held as one.

    A subclass defines `_shape`, `_shape_tensor` and `_matmul`, and any other method with a leading
    underscore for which it knows a quicker way than through the dense matrix. The four hints are promises
    that choose an algorithm. They are not checked against the numbers.
    """

    _TF_MODULE_IGNORED_PROPERTIES = frozenset({"_parameters"})
    __composite_gradient__ = ThroughAll()
    _composite_tensor_fields: Any = ()  # the arguments, besides the hints, that make the operator again
    _composite_tensor_prefer_static_fields: Any = ()
    _experimental_parameter_ndims_to_matrix_ndims: Any = {}  # noqa: RUF012  (of each that has a batch)

    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        given = dict(zip(hints.NAMES, (is_non_singular, is_self_adjoint, is_positive_definite, is_square)))
        name = name or type(self).__name__
        vars(self).update(
            {f"_{hint}": value for hint, value in hints.completed(given).items()},
            _dtype=dtype and tf.as_dtype(dtype).base_dtype,
            _graph_parents=list(graph_parents or ()),
            _name=name,
            _scope_name=name,
            _parameters=parameters,
        )

    def _start(self, dtype: Any, arguments: dict[str, Any], name: str | None = None, **implied: Any) -> None:
        """`__init__` for our own classes, whose `arguments` are the `locals()` that they began with."""
        given = {key: value for key, value in arguments.items() if key not in ("self", "__class__")}
        settled = hints.settled(given, implied, type(self).__name__)
        LinearOperator.__init__(self, dtype, None, **settled, name=given["name"] or name, parameters=given)

    def _name_scope(self, name: str | None = None) -> Any:
        return tf.name_scope(self.name if name is None else f"{self.name}/{name}")

    dtype = property(lambda self: self._dtype, doc="The dtype of the matrices.")
    parameters = property(lambda self: dict(self._parameters), doc="The arguments that made the operator.")
    graph_parents = property(lambda self: self._graph_parents, doc="The tensors that were given as such.")
    is_non_singular = property(lambda self: self._is_non_singular, doc="Whether it has an inverse.")
    is_self_adjoint = property(lambda self: self._is_self_adjoint, doc="Whether it equals its adjoint.")
    is_positive_definite = property(lambda self: self._is_positive_definite, doc="Whether Re(xᴴAx) > 0.")

    @property
    def is_square(self) -> bool | None:
        """Whether M equals N."""
        hint, rows, columns = vars(self)["_is_square"], self.shape[-2], self.shape[-1]
        if hint or rows is None or columns is None:
            return hint
        if hint is False and rows == columns:
            raise ValueError(f"`is_square` cannot be False for an operator of shape {self.shape}.")
        return rows == columns

    def _layout(self, ruler: Any) -> tuple[Any, ...]:
        """The shapes that broadcast to the batch, then M and N. See `shapes`."""
        raise NotImplementedError(f"{type(self).__name__} must define _shape and _shape_tensor.")

    def _shape(self) -> TensorShape:
        return shapes.Static.whole(*self._layout(shapes.Static))

    def _shape_tensor(self) -> tf.Tensor:
        return shapes.Dynamic.whole(*self._layout(shapes.Dynamic))

    shape = property(lambda self: self._shape(), doc="`[..., M, N]`, as far as it is known.")
    batch_shape = property(lambda self: self.shape[:-2], doc="The shape without M and N.")
    tensor_rank = property(lambda self: self.shape.rank, doc="The length of the shape.")
    range_dimension = property(lambda self: Dimension(self.shape[-2]), doc="M.")
    domain_dimension = property(lambda self: Dimension(self.shape[-1]), doc="N.")

    def shape_tensor(self, name: str = "shape_tensor") -> tf.Tensor:
        """`shape` as a tensor."""
        shape = self.shape
        return _int32(tuple(shape)) if shape.is_fully_defined() else self._shape_tensor()

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> tf.Tensor:
        """`batch_shape` as a tensor."""
        return self._batch_shape_tensor()

    def _batch_shape_tensor(self, shape: Any = None) -> tf.Tensor:
        return _int32(self._batch())

    def _batch(self) -> Any:
        batch = self.batch_shape
        return tuple(batch) if batch.is_fully_defined() else self.shape_tensor()[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> tf.Tensor:
        """`tensor_rank` as a tensor."""
        return _int32(self.tensor_rank or tf.size(self.shape_tensor()))

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> tf.Tensor:
        """M as a tensor."""
        return _int32(shapes.size(self, -2))

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> tf.Tensor:
        """N as a tensor."""
        return _int32(shapes.size(self, -1))

    def _argument(self, x: Any, axis: int, own_axis: int) -> Any:
        """`x` as a tensor or an operator, whose `axis` meets that of this operator."""
        if not isinstance(x, LinearOperator):
            x = tf.convert_to_tensor(x)
        if x.dtype.base_dtype != self.dtype:
            raise TypeError(f"The operator has dtype {self.dtype.name}, but its argument {x.dtype.name}.")
        if x.shape.rank is not None and x.shape.rank < -axis:
            raise ValueError(f"The argument of an operator has too few dimensions: its shape is {x.shape}.")
        if None not in (met := (x.shape[axis], self.shape[own_axis])) and met[0] != met[1]:
            raise ValueError(f"An operator of shape {self.shape} is incompatible with the shape {x.shape}.")
        return x

    def _need_square(self, what: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"{what} needs a square operator, but the shape is {self.shape}.")

    def _need_inverse(self, error: type[Exception]) -> None:
        if self.is_non_singular is False or self.is_square is False:
            raise error(f"{self.name} has no inverse: by its hints it is singular or not square.")

    def _can_use_cholesky(self) -> bool:
        return bool(self.is_self_adjoint and self.is_positive_definite)

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Any:
        """`A @ x`, or with the adjoint of either. It is an operator if `x` is one."""
        x = self._argument(x, -1 if adjoint_arg else -2, -2 if adjoint else -1)
        if isinstance(x, LinearOperator):
            left = adjoint_if(self, adjoint)
            return left._linop_matmul(left, adjoint_if(x, adjoint_arg))
        return self._matmul(x, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def __matmul__(self, other: Any) -> Any:
        return self.matmul(other)

    def _matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _matmul.")

    def _linop_matmul(self, left_operator: Any, right_operator: Any) -> Any:
        if isinstance(right_operator, tf.linalg.LinearOperatorIdentity) and right_operator.batch_shape == []:
            return left_operator
        known = hints.of_product(left_operator, right_operator)
        return tf.linalg.LinearOperatorComposition([left_operator, right_operator], **known)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Any:
        """`A @ x` for vectors."""
        return self._matvec(self._argument(x, -1, -2 if adjoint else -1), adjoint=adjoint)

    def _matvec(self, x: Any, adjoint: bool = False) -> Any:
        return tf.squeeze(self.matmul(tf.expand_dims(x, -1), adjoint=adjoint), -1)

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Any:
        """The X for which `A @ X == rhs`, or with either adjoint. It is an operator if `rhs` is one."""
        self._need_inverse(NotImplementedError)
        rhs = self._argument(rhs, -1 if adjoint_arg else -2, -1 if adjoint else -2)
        if isinstance(rhs, LinearOperator):
            left = adjoint_if(self, adjoint)
            return left._linop_solve(left, adjoint_if(rhs, adjoint_arg))
        return self._solve(rhs, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self._dense_solve(rhs, adjoint, adjoint_arg)

    def _dense_solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        rhs = adjoint_if(rhs, adjoint_arg)
        if self._can_use_cholesky():
            return tf.linalg.cholesky_solve(tf.linalg.cholesky(self.to_dense()), rhs)
        dense, rhs = shapes.same_batch([self.to_dense(), rhs])
        return tf.linalg.solve(dense, rhs, adjoint)

    def _linop_solve(self, left_operator: Any, right_operator: Any) -> Any:
        return left_operator.inverse().matmul(right_operator)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Any:
        """`solve` for vectors."""
        return self._solvevec(self._argument(rhs, -1, -1 if adjoint else -2), adjoint=adjoint)

    def _solvevec(self, rhs: Any, adjoint: bool = False) -> Any:
        return tf.squeeze(self.solve(tf.expand_dims(rhs, -1), adjoint=adjoint), -1)

    def determinant(self, name: str = "det") -> tf.Tensor:
        """The determinant of each matrix."""
        self._need_square("A determinant")
        return self._determinant()

    def _determinant(self) -> tf.Tensor:
        if self._can_use_cholesky():
            return tf.exp(self.log_abs_determinant())
        return tf.linalg.det(self.to_dense())

    def log_abs_determinant(self, name: str = "log_abs_det") -> tf.Tensor:
        """The logarithm of the size of each determinant."""
        self._need_square("A determinant")
        return self._log_abs_determinant()

    def _log_abs_determinant(self) -> tf.Tensor:
        if self._can_use_cholesky():
            return 2 * tf.reduce_sum(
                tf.math.log(tf.linalg.diag_part(tf.linalg.cholesky(self.to_dense()))), -1
            )
        return tf.linalg.slogdet(self.to_dense())[1]

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        """The conjugate transpose, as an operator."""
        return self if self.is_self_adjoint else self._linop_adjoint()

    H = property(adjoint)

    def _linop_adjoint(self) -> LinearOperator:
        return tf.linalg.LinearOperatorAdjoint(self)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        """The inverse, as an operator."""
        self._need_inverse(ValueError)
        return self._linop_inverse()

    def _linop_inverse(self) -> LinearOperator:
        return tf.linalg.LinearOperatorInversion(self)

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        """The lower triangular L for which `L @ L.H` is this operator."""
        if not self._can_use_cholesky():
            raise ValueError(
                "A Cholesky factor needs the hints `is_self_adjoint` and `is_positive_definite`."
            )
        return self._linop_cholesky()

    def _linop_cholesky(self) -> LinearOperator:
        factor = tf.linalg.cholesky(self.to_dense())
        return tf.linalg.LinearOperatorLowerTriangular(factor, is_self_adjoint=False, **hints.CHOLESKY)

    def to_dense(self, name: str = "to_dense") -> tf.Tensor:
        """The matrices as a tensor."""
        return self._to_dense()

    def _to_dense(self) -> tf.Tensor:
        return self.matmul(tf.eye(shapes.size(self, -1), batch_shape=self._batch(), dtype=self.dtype))

    def diag_part(self, name: str = "diag_part") -> tf.Tensor:
        """The diagonal of each matrix."""
        return self._diag_part()

    def _diag_part(self) -> tf.Tensor:
        return tf.linalg.diag_part(self.to_dense())

    def trace(self, name: str = "trace") -> tf.Tensor:
        """The sum of each diagonal."""
        return self._trace()

    def _trace(self) -> tf.Tensor:
        return tf.reduce_sum(self.diag_part(), -1)

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> tf.Tensor:
        """`A + x` as a tensor."""
        return self._add_to_tensor(tf.convert_to_tensor(x, self.dtype))

    def _add_to_tensor(self, x: Any) -> tf.Tensor:
        return self.to_dense() + x

    def eigvals(self, name: str = "eigvals") -> tf.Tensor:
        """The eigenvalues of a self-adjoint operator, in an order that depends on its class."""
        if not self.is_self_adjoint:
            raise NotImplementedError("Eigenvalues need the hint `is_self_adjoint`.")
        return self._eigvals()

    def _eigvals(self) -> tf.Tensor:
        return tf.linalg.eigvalsh(self.to_dense())

    def cond(self, name: str = "cond") -> tf.Tensor:
        """The condition number: the largest singular value over the smallest."""
        return self._cond()

    def _singular_values(self) -> tf.Tensor:
        if self.is_self_adjoint:
            return tf.abs(self._eigvals())
        return tf.linalg.svd(self.to_dense(), compute_uv=False)

    def _cond(self) -> tf.Tensor:
        values = self._singular_values()
        return tf.reduce_max(values, -1) / tf.reduce_min(values, -1)

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        """An op that raises InvalidArgumentError if a matrix is singular."""
        return self._assert_non_singular()

    def _assert_non_singular(self) -> Any:
        cond = self.cond()
        most = tf.cast(tf.maximum(100, tf.reduce_max(self.shape_tensor()[-2:])), cond.dtype)
        bound = 1 / (most * np.finfo(cond.dtype.as_numpy_dtype).eps)
        return tf.debugging.assert_less(cond, bound, message="Singular operator, within rounding.")

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        """An op that raises InvalidArgumentError if a matrix is not positive definite."""
        return self._assert_positive_definite()

    def _assert_positive_definite(self) -> Any:
        dense = self.to_dense()
        pivots = tf.linalg.diag_part(tf.linalg.cholesky(dense + tf.linalg.adjoint(dense)))
        return tf.debugging.assert_positive(tf.math.real(pivots), "The operator is not positive definite.")

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        """An op that raises InvalidArgumentError if a matrix is not exactly its adjoint."""
        return self._assert_self_adjoint()

    def _assert_self_adjoint(self) -> Any:
        dense = self.to_dense()
        return tf.debugging.assert_equal(dense, tf.linalg.adjoint(dense), "The operator is not self-adjoint.")

    def __getitem__(self, slices: Any) -> LinearOperator:
        """The operator of a part of the batch."""
        return slicing.batch_slice(self, slices)

    __iter__ = None  # or Python would go on slicing for ever

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} shape={self.shape} dtype={self.dtype.name}>"


def _matmul(a: Any, b: Any, transpose_a: bool, transpose_b: bool, *rest: Any) -> Any:
    adjoint_a, adjoint_b = rest[:2]
    if (transpose_a or transpose_b) and any(getattr(x, "dtype", tf.float32) in _COMPLEX for x in (a, b)):
        raise ValueError("With a complex LinearOperator, use `adjoint_a` and `adjoint_b`, not `transpose_…`.")
    adjoint_a, adjoint_b = adjoint_a or transpose_a, adjoint_b or transpose_b
    if isinstance(a, LinearOperator):
        return a.matmul(b, adjoint=adjoint_a, adjoint_arg=adjoint_b)
    return tf.linalg.adjoint(b.matmul(a, adjoint=not adjoint_b, adjoint_arg=not adjoint_a))


def _diag_part(operator: Any, name: Any, k: Any, *rest: Any) -> Any:
    if isinstance(k, int) and k == 0:
        return operator.diag_part()
    return tf.linalg.diag_part(operator.to_dense(), name, k, *rest)


def _logdet(operator: Any, *_: Any) -> Any:
    if not operator._can_use_cholesky():
        raise ValueError("logdet needs the hints `is_self_adjoint` and `is_positive_definite`.")
    return operator.log_abs_determinant()


_COMPLEX = (tf.complex64, tf.complex128)
_HANDLERS: dict[str, Callable[..., Any]] = {
    "adjoint": lambda operator, *_: operator.adjoint(),
    "cholesky": lambda operator, *_: operator.cholesky(),
    "det": lambda operator, *_: operator.determinant(),
    "diag_part": _diag_part,
    "inv": lambda operator, adjoint, *_: adjoint_if(operator.inverse(), adjoint),
    "logdet": _logdet,
    "matmul": _matmul,
    "solve": lambda operator, rhs, adjoint, *_: operator.solve(rhs, adjoint=adjoint),
    "trace": lambda operator, *_: operator.trace(),
}
for _name, _handler in _HANDLERS.items():
    overloads_of(getattr(tf.linalg, _name)).add(
        [LinearOperator], [0, 1] if _name == "matmul" else [0], _handler
    )
