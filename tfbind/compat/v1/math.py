"""`math`, with v1's parameters."""

from __future__ import annotations

import typing as _typing

from tfbind.compat._fallback import adapt, fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.math import *  # noqa: F403

_REDUCTION = (
    "input_tensor axis=None keepdims=None name=None reduction_indices>axis=None keep_dims>keepdims=None"
)
_POSITION = "input axis=None name=None dimension>axis=None output_type=int64"

argmax = adapt("math.argmax", _POSITION)
argmin = adapt("math.argmin", _POSITION)
reduce_all = adapt("math.reduce_all", _REDUCTION)
reduce_any = adapt("math.reduce_any", _REDUCTION)
reduce_logsumexp = adapt("math.reduce_logsumexp", _REDUCTION)
reduce_max = adapt("math.reduce_max", _REDUCTION)
reduce_mean = adapt("math.reduce_mean", _REDUCTION)
reduce_min = adapt("math.reduce_min", _REDUCTION)
reduce_prod = adapt("math.reduce_prod", _REDUCTION)
reduce_sum = adapt("math.reduce_sum", _REDUCTION)
bincount = adapt("math.bincount", "arr weights=None minlength=None maxlength=None dtype=int32")
confusion_matrix = adapt(
    "math.confusion_matrix", "labels predictions num_classes=None dtype=int32 name=None weights=None"
)
count_nonzero = adapt(
    "math.count_nonzero",
    "input_tensor>input=None axis=None keepdims=None dtype=int64 name=None reduction_indices>axis=None "
    "keep_dims>keepdims=None input=None",
)
in_top_k = adapt("math.in_top_k", "predictions targets k name=None")
log_softmax = adapt("nn.log_softmax", "logits axis=None name=None dim>axis=None")
softmax = adapt("nn.softmax", "logits axis=None name=None dim>axis=None")

fall_back(__name__, "tfbind.math")
