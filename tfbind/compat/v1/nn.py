"""`nn`, with v1's names and parameters."""

from __future__ import annotations

import typing as _typing
from typing import Any

import tfbind as tf
from tfbind import nn as v2_nn
from tfbind._values import ops
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.compat._fallback import adapt, either, fall_back
from tfbind.compat.v1.math import in_top_k, log_softmax, softmax  # noqa: F401
from tfbind.nn._embedding import lookup

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.nn import *  # noqa: F403

_POOLING = "value>input ksize strides padding data_format='NHWC' name=None input=None"

avg_pool = avg_pool2d = adapt("nn.avg_pool2d", _POOLING)
max_pool = adapt("nn.max_pool2d", _POOLING)
pool = adapt(
    "nn.pool",
    "input window_shape pooling_type padding dilation_rate>dilations=None strides=None "
    "name=None data_format=None dilations=None",
)
max_pool_with_argmax = adapt(
    "nn.max_pool_with_argmax",
    "input ksize strides padding data_format='NHWC' Targmax>output_dtype=None name=None output_dtype=None "
    "include_batch_in_index=False",
)
conv1d = adapt(
    "nn.conv1d",
    "value>input=None filters=None stride=None padding=None use_cudnn_on_gpu>=None data_format=None "
    "name=None input=None dilations=None",
)
conv2d = adapt(
    "nn.conv2d",
    "input filter>filters=None strides=None padding=None use_cudnn_on_gpu>=True data_format='NHWC' "
    "dilations=[1,1,1,1] name=None filters=None",
)
conv3d = adapt(
    "nn.conv3d",
    "input filter>filters=None strides=None padding=None data_format='NDHWC' dilations=[1,1,1,1,1] "
    "name=None filters=None",
)
conv2d_transpose = adapt(
    "nn.conv2d_transpose",
    "value>input=None filter>filters=None output_shape=None strides=None padding='SAME' data_format='NHWC' "
    "name=None input=None filters=None dilations=None",
)
conv3d_transpose = adapt(
    "nn.conv3d_transpose",
    "value>input filter>filters=None output_shape=None strides=None padding='SAME' data_format='NDHWC' "
    "name=None input=None filters=None dilations=None",
)
convolution = adapt(
    "nn.convolution",
    "input filter>filters padding strides=None dilation_rate>dilations=None name=None data_format=None "
    "filters=None dilations=None",
)
depthwise_conv2d = adapt(
    "nn.depthwise_conv2d",
    "input filter strides padding rate>dilations=None name=None data_format=None dilations=None",
)
separable_conv2d = adapt(
    "nn.separable_conv2d",
    "input depthwise_filter pointwise_filter strides padding rate>dilations=None name=None data_format=None "
    "dilations=None",
)
crelu = adapt("nn.crelu", "features name=None axis=-1")
depth_to_space = adapt("nn.depth_to_space", "input block_size name=None data_format='NHWC'")
space_to_depth = adapt("nn.space_to_depth", "input block_size name=None data_format='NHWC'")
moments = adapt("nn.moments", "x axes shift=None name=None keep_dims>keepdims=None keepdims=None")
weighted_moments = adapt(
    "nn.weighted_moments", "x axes frequency_weights name=None keep_dims>keepdims=None keepdims=None"
)
sufficient_statistics = adapt(
    "nn.sufficient_statistics", "x axes shift=None keep_dims>keepdims=None name=None keepdims=None"
)
batch_norm_with_global_normalization = adapt(
    "nn.batch_norm_with_global_normalization",
    "t>input=None m>mean=None v>variance=None beta=None gamma=None variance_epsilon=None "
    "scale_after_normalization=None name=None input=None mean=None variance=None",
)
softmax_cross_entropy_with_logits_v2 = adapt(
    "nn.softmax_cross_entropy_with_logits", "labels logits axis=None name=None dim>axis=None"
)
weighted_cross_entropy_with_logits = adapt(
    "nn.weighted_cross_entropy_with_logits",
    "labels=None logits=None pos_weight=None name=None targets>labels=None",
)


def softmax_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, dim: int = -1, name: str | None = None, axis: Any = None
) -> Tensor:
    """The cross entropy of `softmax(logits)`, with no gradient for the labels."""
    if labels is None or logits is None:
        raise ValueError("Both `labels` and `logits` are needed.")
    fixed = tf.stop_gradient(labels) if tf.is_tensor(labels) else labels
    return v2_nn.softmax_cross_entropy_with_logits(fixed, logits, dim if axis is None else axis, name)


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: Any = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Keep each element with probability `keep_prob`, or drop it with `rate`, and scale the rest."""
    if either(keep_prob=keep_prob, rate=rate) is None:
        raise ValueError("One of `keep_prob` and `rate` is needed.")
    return v2_nn.dropout(x, 1.0 - keep_prob if rate is None else rate, noise_shape, seed, name)


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows `ids` of a table, or of a list of shards that hold the rows in turn ("mod") or in blocks.

    `validate_indices` is an ignored hint.
    """
    del validate_indices  # they always are
    return lookup(params, ids, partition_strategy, max_norm, name or "embedding_lookup")


def _whole(table: Any, strategy: str) -> Any:
    """The table, for a function that reads a list of shards only as consecutive blocks."""
    if strategy != "div" and isinstance(table, list) and len(table) > 1:
        raise ValueError(
            f'With several shards, `partition_strategy` must be "div" here, but is {strategy!r}.'
        )
    return table


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: Any = None,
    max_norm: Any = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """For each row of `sp_ids`, the weighted "sum", "mean" or "sqrtn" of its embeddings."""
    table = _whole(params, partition_strategy)
    return v2_nn.embedding_lookup_sparse(
        table, sp_ids, sp_weights, combiner, max_norm, name, allow_fast_lookup
    )


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Tensor:
    """The noise-contrastive loss, against `num_sampled` of the classes."""
    sampling = (num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits)
    return v2_nn.nce_loss(_whole(weights, partition_strategy), biases, labels, inputs, *sampling, name=name)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_softmax_loss",
    seed: Any = None,
) -> Tensor:
    """The softmax cross entropy over the true classes and `num_sampled` others."""
    table, sampling = (
        _whole(weights, partition_strategy),
        (num_sampled, num_classes, num_true, sampled_values),
    )
    return v2_nn.sampled_softmax_loss(
        table, biases, labels, inputs, *sampling, remove_accidental_hits, seed, name
    )


def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """x @ weights + biases."""
    return v2_nn.bias_add(tf.matmul(x, weights), biases, name=name or "xw_plus_b")


def relu_layer(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """relu(x @ weights + biases)."""
    return v2_nn.relu(xw_plus_b(x, weights, biases), name=name or "relu_layer")


def space_to_batch(
    input: Any, paddings: Any, block_size: Any = None, name: str | None = None, block_shape: Any = None
) -> Tensor:
    """Pad images, then move square blocks from their height and width into the batch axis."""
    size = either(block_size=block_size, block_shape=block_shape)
    return tf.space_to_batch(input, [size, size], paddings, name)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
    exponential_avg_factor: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Batch normalization in one op: the result, and the running mean and variance."""
    if (mean is None or variance is None) and (not is_training or exponential_avg_factor != 1):
        raise ValueError("`mean` and `variance` are needed, except in training without a running average.")
    statistics = [() if given is None else given for given in (mean, variance)]
    options = dict(
        data_format=data_format, is_training=is_training, exponential_avg_factor=exponential_avg_factor
    )
    return ops.FusedBatchNormV3(x, scale, offset, *statistics, epsilon=epsilon, name=name, **options)[:3]


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """The negative log-probability of each row of sparse `labels`. The blank is the last class."""
    if not isinstance(labels, SparseTensor):
        raise TypeError(f"`labels` must be a SparseTensor, but got {labels!r}.")
    scores = either(inputs=inputs, logits=logits)
    return ops.CTCLoss(
        scores if time_major else ops.Transpose(scores, (1, 0, 2)),
        labels.indices,
        labels.values,
        sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    )[0]


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    """`nn.ctc_beam_search_decoder`, which by default also merges repeated labels in its results."""
    *parts, scores = ops.CTCBeamSearchDecoder(
        inputs, sequence_length, beam_width=beam_width, top_paths=top_paths, merge_repeated=merge_repeated
    )
    return [SparseTensor(*path) for path in zip(*parts)], scores


_RENAMED = {
    "avg_pool_v2": "nn.avg_pool",
    "max_pool_v2": "nn.max_pool",
    "ctc_loss_v2": "nn.ctc_loss",
    "ctc_beam_search_decoder_v2": "nn.ctc_beam_search_decoder",
    "depthwise_conv2d_native_backprop_filter": "nn.depthwise_conv2d_backprop_filter",
    "depthwise_conv2d_native_backprop_input": "nn.depthwise_conv2d_backprop_input",
    "log_uniform_candidate_sampler": "random.log_uniform_candidate_sampler",
    "uniform_candidate_sampler": "random.uniform_candidate_sampler",
}
_UNLIKE = (
    "dilation2d",
    "erosion2d",
    "fractional_avg_pool",
    "fractional_max_pool",
    "safe_embedding_lookup_sparse",
)
fall_back(__name__, "tfbind.nn", _RENAMED, unlike=_UNLIKE)
