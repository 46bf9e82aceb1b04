"""Attention, with one head and with several."""

from __future__ import annotations

import functools
import math
import string
from typing import Any

from tfbind._values import ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras import initializers, random
from tfbind.keras.layers._activations import Softmax, masked_softmax, very_negative
from tfbind.keras.layers._builtin import BuiltIn, as_mask, rank
from tfbind.keras.layers._einsum_dense import EinsumDense
from tfbind.keras.layers._noise import Dropout

_LETTERS = string.ascii_lowercase


def _lags(query: Tensor, value: Tensor) -> Tensor:
    """How far each key lies behind each query, in the shape (1, queries, keys)."""
    queries, keys = (ops.Range(0, dims_of(x)[1], 1) for x in (query, value))
    return ops.Reshape(queries, (1, -1, 1)) - keys  # type: ignore[no-any-return]


def _all_of(masks: list[Any]) -> Any:
    return functools.reduce(ops.LogicalAnd, masks) if masks else None


def _projection(name: str) -> Any:
    return property(lambda self: vars(self).get(f"_{name}_dense"), doc=f"The EinsumDense of the {name}.")


class MultiHeadAttention(BuiltIn):
    """Scaled dot-product attention in `num_heads` learned projections, which are then mixed.

    Queries are (batch, T, size), and values and keys (batch, S, size). `attention_mask` is (batch, T, S),
    and true where a query may see a key. With `sliding_window`, it sees only keys nearer than that.
    """

    _passes_masks = True
    _not_in_config = ("flash_attention",)
    attention_axes: Any

    query_dense, key_dense = _projection("query"), _projection("key")
    value_dense, output_dense = _projection("value"), _projection("output")

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        output_shape: Any = None,
        attention_axes: Any = None,
        sliding_window: int | None = None,
        flash_attention: bool | None = None,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        use_gate: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        value_dim = key_dim if value_dim is None else value_dim
        output_shape, attention_axes = (
            None if given is None else tuple(given) if hasattr(given, "__iter__") else (given,)
            for given in (output_shape, attention_axes)
        )
        self._init(locals())
        self._check_counts(
            "num_heads", "key_dim", "value_dim", *["sliding_window"] * (sliding_window is not None)
        )
        self._check_rates("dropout")

    def _dense(self, name: str, shape: Any, summed: int, sizes: Any, activation: Any = None) -> EinsumDense:
        """A built projection of the last `summed` axes to `sizes`."""
        free, inner, new = len(shape) - summed, len(shape), len(shape) + len(sizes)
        layer = EinsumDense(
            f"{_LETTERS[:inner]},{_LETTERS[free:new]}->{_LETTERS[:free]}{_LETTERS[inner:new]}",
            (*[None] * (free - 1), *sizes),
            activation,
            _LETTERS[inner:new] if self.use_bias else None,
            _anew(self.kernel_initializer),
            _anew(self.bias_initializer),
            *(self.kernel_regularizer, self.bias_regularizer, self.kernel_constraint, self.bias_constraint),
            activity_regularizer=self.activity_regularizer,
            dtype=self.dtype_policy,
            trainable=self.trainable,
            name=name,
        )
        layer.build(tuple(shape))
        return layer

    def build(self, query_shape: Any, value_shape: Any, key_shape: Any = None) -> None:
        """Make the projections."""
        key_shape, ndim = key_shape or value_shape, len(query_shape)
        if ndim < 3 or len(value_shape) != ndim or len(key_shape) != ndim:
            raise ValueError(
                f"{self.name!r} expects a query, value and key with the same number of axes, at least 3, "
                f"but got {query_shape}, {value_shape} and {key_shape}."
            )
        axes = range(1, ndim - 1) if self.attention_axes is None else self.attention_axes
        self.attention_axes = axes = tuple(axis + ndim if axis < 0 else axis for axis in axes)
        if not axes or not all(0 < axis < ndim - 1 for axis in axes):
            raise self._refuse("attention_axes", "between the batch axis and the last one", axes)
        for_keys, for_values = (self.num_heads, self.key_dim), (self.num_heads, self.value_dim)
        self._query_dense = self._dense("query", query_shape, 1, for_keys)
        self._key_dense = self._dense("key", key_shape, 1, for_keys)
        if self.use_gate:
            self._gate_dense = self._dense("gate", query_shape, 1, for_values, "sigmoid")
        self._value_dense = self._dense("value", value_shape, 1, for_values)
        self._softmax = Softmax(tuple(range(-len(axes), 0)) if len(axes) > 1 else -1, dtype=self.dtype_policy)
        self._dropout_layer = Dropout(self.dropout, seed=self.seed, dtype=self.dtype_policy)
        mixed = (*query_shape[:-1], *for_values)
        self._output_dense = self._dense("attention_output", mixed, 2, self.output_shape or query_shape[-1:])
        target = _LETTERS[: ndim + 1]
        source = "".join(letter.upper() if at in axes else letter for at, letter in enumerate(target))
        attending = "".join(target[axis] for axis in axes)
        scores = (
            "".join(letter for letter in target[:-1] if letter not in attending)
            + attending
            + attending.upper()
        )
        self._to_scores, self._to_values = f"{target},{source}->{scores}", f"{scores},{source}->{target}"

    def _penalize(self, outputs: Any) -> None:
        """The activity regularizer is applied by the projections."""

    def call(
        self,
        query: Any,
        value: Any,
        key: Any = None,
        query_mask: Any = None,
        value_mask: Any = None,
        key_mask: Any = None,
        attention_mask: Any = None,
        return_attention_scores: bool = False,
        training: Any = None,
        use_causal_mask: bool = False,
    ) -> Any:
        """The result for each query, and if asked the weights that each head gave each key."""
        key = value if key is None else key
        if key is not value and not key.shape[:-1].is_compatible_with(value.shape[:-1]):
            raise ValueError(
                f"Expected a key for each value, but got the shapes {key.shape} and {value.shape}."
            )
        given = ((query_mask, -1), (value_mask, -2), (key_mask, -2))
        masks = [ops.ExpandDims(as_mask(mask), axis) for mask, axis in given if mask is not None]
        if use_causal_mask:
            masks.append(_lags(query, value) >= 0)
        if self.sliding_window:
            masks.append(ops.Abs(_lags(query, value)) < self.sliding_window)
        mask = _all_of(masks + ([] if attention_mask is None else [as_mask(attention_mask)]))
        heads = self._query_dense(query) * (1 / math.sqrt(self.key_dim))
        scores = ops.Einsum([heads, self._key_dense(key)], equation=self._to_scores)
        for _ in range(0 if mask is None else rank(scores) - rank(mask)):
            mask = ops.ExpandDims(mask, -2 * len(self.attention_axes) - 1)
        if mask is None:
            scores = self._softmax(scores)
        elif self.dropout or return_attention_scores or rank(scores) != 4:
            scores = masked_softmax(scores, mask, self._softmax.axis)
        else:  # here Keras lets a query that may see nothing see everything alike
            scores = ops.Softmax(ops.SelectV2(mask, scores, very_negative(scores)))
        weights = self._dropout_layer(scores, training=training) if self.dropout else scores
        heads = ops.Einsum([weights, self._value_dense(value)], equation=self._to_values)
        output = self._output_dense(heads * self._gate_dense(query) if self.use_gate else heads)
        return (output, scores) if return_attention_scores else output


def _anew(initializer: Any) -> Any:
    """A copy, since one unseeded initializer gives the same numbers every time."""
    base = initializers.Initializer
    return base.clone(initializer) if isinstance(initializer, base) else initializer


class Attention(BuiltIn):
    """Attention without projections, on `[query, value]` or `[query, value, key]`.

    The scores are dot products, or with `score_mode="concat"` sums of tanh(query + key).
    """

    def __init__(
        self,
        use_scale: bool = False,
        score_mode: str = "dot",
        dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        self._check_choice("score_mode", "dot", "concat")
        self._check_rates("dropout")
        if dropout > 0:
            self.seed_generator = random.SeedGenerator(seed)

    def build(self, input_shape: Any) -> None:  # noqa: ARG002
        """Make the scalars that scale the scores."""
        self.scale = self.add_weight((), "ones", name="scale") if self.use_scale else None
        self.concat_score_weight = None
        if self.score_mode == "concat":
            self.concat_score_weight = self.add_weight((), "ones", name="concat_score_weight")

    def _scores(self, query: Tensor, key: Tensor) -> Any:
        if self.score_mode == "dot":
            scores = ops.BatchMatMulV2(query, key, adj_y=True)
            return scores if self.scale is None else scores * self.scale
        sums = ops.ExpandDims(query, -2) + ops.ExpandDims(key, -3)
        return (
            ops.Sum(ops.Tanh(sums if self.scale is None else sums * self.scale), -1)
            * self.concat_score_weight
        )

    def call(
        self,
        inputs: Any,
        mask: Any = None,
        training: Any = False,
        return_attention_scores: bool = False,
        use_causal_mask: bool = False,
    ) -> Any:
        """The weighted sum of the values for each query, and if asked the weights."""
        for name, given in (("inputs", inputs), ("mask", [None, None] if mask is None else mask)):
            if not isinstance(given, (list, tuple)) or len(given) not in (2, 3):
                raise self._refuse(name, "a list for the query, the value and perhaps the key", given)
        query, value, key = map(self._floats, (inputs[0], inputs[1], inputs[-1]))
        query_mask, value_mask = (mask or [None, None])[:2]
        masks = [] if value_mask is None else [ops.ExpandDims(as_mask(value_mask), -2)]
        if use_causal_mask:
            masks.append(_lags(query, value) >= 0)
        weights = masked_softmax(self._scores(query, key), _all_of(masks), -1)
        if training and self.dropout:
            weights = random.dropout(weights, self.dropout, seed=self.seed_generator)
        output = ops.BatchMatMulV2(weights, value)
        if query_mask is not None:
            output = ops.SelectV2(as_mask(query_mask, rank(output)), output, 0.0)
        return (output, weights) if return_attention_scores else output

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:  # noqa: ARG002
        """The mask of the query."""
        return None if mask is None or mask[0] is None else as_mask(mask[0])
