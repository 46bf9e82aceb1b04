"""Keras 2's spellings of common ops. Several hide built-in names within this file."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import tfbind as tf
from tfbind._values import literals, nest
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.keras import activations, losses
from tfbind.keras._settings import floatx
from tfbind.keras.losses._crossentropies import binary_terms
from tfbind.keras.losses._inputs import pair


def _countable(x: Any) -> Any:
    return tf.cast(x, floatx()) if getattr(x, "dtype", None) == tf.bool else x


def _seed(seed: Any) -> Any:
    return np.random.randint(10**7) if seed is None else seed


def abs(x: Any) -> Tensor:
    """|x|."""
    return tf.abs(x)


def square(x: Any) -> Tensor:
    """x²."""
    return tf.square(x)


def exp(x: Any) -> Tensor:
    """exp(x)."""
    return tf.exp(x)


def log(x: Any) -> Tensor:
    """The natural logarithm."""
    return tf.math.log(x)


def sign(x: Any) -> Tensor:
    """-1, 0 or 1."""
    return tf.sign(x)


def round(x: Any) -> Tensor:
    """The nearest integers, and the even one in a tie."""
    return tf.round(x)


def sin(x: Any) -> Tensor:
    """The sine."""
    return tf.sin(x)


def cos(x: Any) -> Tensor:
    """The cosine."""
    return tf.cos(x)


def tanh(x: Any) -> Tensor:
    """The hyperbolic tangent."""
    return tf.tanh(x)


def sigmoid(x: Any) -> Tensor:
    """1 / (1 + exp(-x))."""
    return tf.sigmoid(x)


def transpose(x: Any) -> Tensor:
    """x with its axes reversed."""
    return tf.transpose(x)


def shape(x: Any) -> Tensor:
    """The shape as a tensor."""
    return tf.shape(x)


def equal(x: Any, y: Any) -> Tensor:
    """x == y, element by element."""
    return tf.equal(x, y)


def not_equal(x: Any, y: Any) -> Tensor:
    """x != y, element by element."""
    return tf.not_equal(x, y)


def greater(x: Any, y: Any) -> Tensor:
    """x > y, element by element."""
    return tf.greater(x, y)


def greater_equal(x: Any, y: Any) -> Tensor:
    """x >= y, element by element."""
    return tf.greater_equal(x, y)


def less(x: Any, y: Any) -> Tensor:
    """x < y, element by element."""
    return tf.less(x, y)


def less_equal(x: Any, y: Any) -> Tensor:
    """x <= y, element by element."""
    return tf.less_equal(x, y)


def maximum(x: Any, y: Any) -> Tensor:
    """The larger of x and y, element by element."""
    return tf.maximum(x, y)


def minimum(x: Any, y: Any) -> Tensor:
    """The smaller of x and y, element by element."""
    return tf.minimum(x, y)


def sum(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The sum along `axis`."""
    return tf.reduce_sum(x, axis, keepdims)


def prod(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The product along `axis`."""
    return tf.reduce_prod(x, axis, keepdims)


def max(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The maximum along `axis`."""
    return tf.reduce_max(x, axis, keepdims)


def min(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The minimum along `axis`."""
    return tf.reduce_min(x, axis, keepdims)


def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The mean along `axis`."""
    return tf.reduce_mean(_countable(x), axis, keepdims)


def var(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The variance along `axis`."""
    return tf.math.reduce_variance(_countable(x), axis, keepdims)


def std(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The standard deviation along `axis`."""
    return tf.math.reduce_std(_countable(x), axis, keepdims)


def any(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """Whether any element is true along `axis`."""
    return tf.reduce_any(tf.cast(x, tf.bool), axis, keepdims)


def all(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """Whether all elements are true along `axis`."""
    return tf.reduce_all(tf.cast(x, tf.bool), axis, keepdims)


def sqrt(x: Any) -> Tensor:
    """The root, where negative values count as 0."""
    return tf.sqrt(tf.maximum(x, 0))


def pow(x: Any, a: Any) -> Tensor:
    """x ** a."""
    return tf.pow(x, a)


def softplus(x: Any) -> Tensor:
    """log(1 + exp(x))."""
    return tf.math.softplus(x)


def softmax(x: Any, axis: int = -1) -> Tensor:
    """exp(x), scaled to sum to 1 along `axis`."""
    return activations.softmax(x, axis)


def relu(x: Any, alpha: float = 0.0, max_value: Any = None, threshold: float = 0.0) -> Tensor:
    """`activations.relu`, with `alpha` for the negative slope."""
    return activations.relu(x, alpha, max_value, threshold)


def argmax(x: Any, axis: int = -1) -> Tensor:
    """Where the maximum along `axis` is."""
    return tf.argmax(x, axis)


def argmin(x: Any, axis: int = -1) -> Tensor:
    """Where the minimum along `axis` is."""
    return tf.argmin(x, axis)


def cumsum(x: Any, axis: int = 0) -> Tensor:
    """The running sums along `axis`."""
    return tf.cumsum(x, axis)


def l2_normalize(x: Any, axis: Any = None) -> Tensor:
    """x with length 1 along `axis`."""
    return tf.math.l2_normalize(x, axis)


def cast(x: Any, dtype: Any) -> Tensor:
    """x in another dtype."""
    return tf.cast(x, dtype)


def reshape(x: Any, shape: Any) -> Tensor:
    """x in another shape."""
    return tf.reshape(x, shape)


def permute_dimensions(x: Any, pattern: Any) -> Tensor:
    """x with its axes in the order `pattern`."""
    return tf.transpose(x, pattern)


def expand_dims(x: Any, axis: int = -1) -> Tensor:
    """x with a new axis of size 1."""
    return tf.expand_dims(x, axis)


def squeeze(x: Any, axis: int) -> Tensor:
    """x without an axis of size 1."""
    return tf.squeeze(x, [axis])


def flatten(x: Any) -> Tensor:
    """x as a vector."""
    return tf.reshape(x, (-1,))


def batch_flatten(x: Any) -> Tensor:
    """x as a matrix with the same first axis."""
    return tf.reshape(x, [-1, tf.reduce_prod(tf.shape(x)[1:])])


def concatenate(tensors: Any, axis: int = -1) -> Tensor:
    """The tensors joined along `axis`."""
    return tf.concat(tensors, axis)


def stack(x: Any, axis: int = 0) -> Tensor:
    """The tensors joined along a new axis."""
    return tf.stack(x, axis)


def tile(x: Any, n: Any) -> Tensor:
    """x repeated `n` times along each axis."""
    return tf.tile(x, [n] if isinstance(n, int) else n)


def reverse(x: Any, axes: Any) -> Tensor:
    """x backwards along `axes`."""
    return tf.reverse(x, [axes] if isinstance(axes, int) else axes)


def repeat(x: Any, n: int) -> Tensor:
    """A matrix repeated along a new second axis."""
    return tf.tile(tf.expand_dims(x, 1), [1, n, 1])


def repeat_elements(x: Any, rep: int, axis: int) -> Tensor:
    """Each slice along `axis`, `rep` times."""
    return tf.repeat(x, rep, axis)


def gather(reference: Any, indices: Any) -> Tensor:
    """The rows at `indices`."""
    return tf.gather(reference, indices)


def one_hot(indices: Any, num_classes: int) -> Tensor:
    """One-hot rows for class numbers."""
    return tf.one_hot(indices, num_classes)


def dot(x: Any, y: Any) -> Tensor:
    """The sum of products over the last axis of x and the last but one of y."""
    return tf.tensordot(x, y, [[-1], [-2]]) if len(x.shape) > 2 or len(y.shape) > 2 else tf.matmul(x, y)


def stop_gradient(variables: Any) -> Any:
    """A tensor or a list of them, through which no gradient flows."""
    return nest.map_structure(tf.stop_gradient, variables)


def zeros_like(x: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Zeros in the shape of x."""
    return tf.zeros_like(x, dtype, name)


def ones_like(x: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Ones in the shape of x."""
    return tf.ones_like(x, dtype, name)


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor, by default of floats."""
    return tf.constant(value, dtype or floatx(), shape, name)


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Variable:
    """A variable of zeros."""
    return variable(tf.zeros(shape, dtype or floatx()), dtype, name)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Variable:
    """A variable of ones."""
    return variable(tf.ones(shape, dtype or floatx()), dtype, name)


def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Variable:
    """A variable, by default of floats."""
    return tf.Variable(value, dtype=dtype or floatx(), name=name, constraint=constraint)


def random_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None
) -> Tensor:
    """Normal samples."""
    return tf.random.normal(shape, mean, stddev, dtype or floatx(), _seed(seed))


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: Any = None
) -> Tensor:
    """Uniform samples."""
    return tf.random.uniform(shape, minval, maxval, dtype or floatx(), _seed(seed))


def cast_to_floatx(x: Any) -> Any:
    """A tensor or else an array in the default float dtype."""
    return tf.cast(x, floatx()) if tf.is_tensor(x) else literals.as_array(x, floatx())


def int_shape(x: Any) -> tuple[int | None, ...]:
    """The shape as a tuple with None for an unknown size."""
    return tuple(x.shape)


def ndim(x: Any) -> int:
    """The number of axes."""
    return len(x.shape)


def dtype(x: Any) -> str:
    """The name of the dtype."""
    return tf.as_dtype(x.dtype).name


def count_params(x: Any) -> int:
    """The number of elements."""
    return math.prod(x.shape)


def get_value(x: Any) -> Any:
    """The value of a tensor or variable as an array. Anything else stays."""
    return x.numpy() if tf.is_tensor(x) else x


def eval(x: Any) -> Any:
    """`get_value`."""
    return get_value(x)


def batch_get_value(tensors: Any) -> list[Any]:
    """`get_value` of each."""
    return [get_value(x) for x in tensors]


def categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    """-Σ target·log(output) along `axis`."""
    return losses.categorical_crossentropy(target, output, from_logits, axis=axis)


def sparse_categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1, ignore_class: int | None = None
) -> Tensor:
    """-log(output) at the classes that `target` numbers."""
    return losses.sparse_categorical_crossentropy(target, output, from_logits, ignore_class, axis)


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Tensor:
    """The binary cross-entropy of each element."""
    return binary_terms(*pair("binary_crossentropy", target, output, False), from_logits)


def clip(x: Any, min_value: Any, max_value: Any) -> Tensor:
    """x kept within the bounds, where None is no bound. The lower one wins if they cross."""
    x = x if max_value is None else tf.minimum(x, max_value)
    return x if min_value is None else tf.maximum(x, min_value)


def set_value(x: Any, value: Any) -> None:
    """Give a variable a new value, in its dtype."""
    x.assign(literals.as_array(value, dtype(x)))


def batch_set_value(tuples: Any) -> None:
    """`set_value` for each (variable, value)."""
    for x, value in tuples:
        set_value(x, value)


__all__ = [
    "abs",
    "all",
    "any",
    "argmax",
    "argmin",
    "batch_flatten",
    "batch_get_value",
    "batch_set_value",
    "binary_crossentropy",
    "cast",
    "cast_to_floatx",
    "categorical_crossentropy",
    "clip",
    "concatenate",
    "constant",
    "cos",
    "count_params",
    "cumsum",
    "dot",
    "dtype",
    "equal",
    "eval",
    "exp",
    "expand_dims",
    "flatten",
    "gather",
    "get_value",
    "greater",
    "greater_equal",
    "int_shape",
    "l2_normalize",
    "less",
    "less_equal",
    "log",
    "max",
    "maximum",
    "mean",
    "min",
    "minimum",
    "ndim",
    "not_equal",
    "one_hot",
    "ones",
    "ones_like",
    "permute_dimensions",
    "pow",
    "prod",
    "random_normal",
    "random_uniform",
    "relu",
    "repeat",
    "repeat_elements",
    "reshape",
    "reverse",
    "round",
    "set_value",
    "shape",
    "sigmoid",
    "sign",
    "sin",
    "softmax",
    "softplus",
    "sparse_categorical_crossentropy",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "stop_gradient",
    "sum",
    "tanh",
    "tile",
    "transpose",
    "var",
    "variable",
    "zeros",
    "zeros_like",
]
