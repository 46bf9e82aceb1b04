"""Convolution and pooling."""

import numpy as np

from tests.harness.record import Const, Record, Samples
from tests.records.nn import raw

rand = Samples(__name__)
PADS = [[0, 0], [1, 2], [0, 1], [0, 0]]
ONES = [1, 1, 1, 1]


def single(*shape):
    return rand(*shape, low=-1, high=1, dtype=np.float32)


def distinct(*shape, dtype=np.float64):
    """Values so far apart that a small step changes no maximum."""
    return (rand.rng.permutation(np.prod(shape)).reshape(shape) / 20).astype(dtype)


CONVOLUTION = [
    Record("nn.conv1d", rand(2, 7, 2), rand(3, 2, 3), 2, "SAME"),
    Record("nn.conv1d", rand(2, 2, 7, 2), rand(3, 2, 3), [1, 1, 1], "VALID"),
    Record("nn.conv1d", single(2, 7, 2), single(3, 2, 3), 1, "SAME", dilations=2, grad=0),
    Record("nn.conv1d", rand(2, 7, 2), rand(3, 2, 3), 1, "SAME", "CWN", raises=True),
    Record("nn.conv2d", rand(2, 5, 4, 2), rand(3, 2, 2, 3), 1, "SAME"),
    Record("nn.conv2d", rand(2, 5, 4, 2), rand(3, 2, 2, 3), [2, 1], "VALID"),
    Record("nn.conv2d", rand(1, 5, 4, 2), rand(3, 2, 2, 3), [1, 2, 2, 1], PADS),
    Record("nn.conv2d", rand(2, 3, 4, 4, 1), rand(2, 2, 1, 2), 2, "SAME"),
    Record("nn.conv2d", rand(0, 4, 4, 1), rand(2, 2, 1, 2), 1, "SAME"),
    Record("nn.conv2d", single(1, 6, 5, 2), single(2, 2, 2, 3), 1, "SAME", dilations=[2, 1], grad=0),
    Record("nn.conv2d", rand(1, 6, 5, 2), rand(2, 2, 2, 3), 1, "VALID", dilations=2, grad=0),
    Record("nn.conv2d", single(1, 4, 4, 4), single(2, 2, 2, 6), 1, "SAME", grad=0),
    Record("nn.conv2d", rand(1, 4, 4, 1), rand(2, 2, 1, 2), [1, 1, 1], "SAME", raises=True),
    Record("nn.conv2d", rand(1, 4, 4, 1), rand(2, 2, 1, 2), 1, "same", raises=True),
    Record("nn.conv2d", rand(1, 4, 4, 1), rand(2, 2, 1, 2), 1, "EXPLICIT", raises=True),
    Record("nn.conv2d", rand(1, 4, 4, 1), rand(2, 2, 1, 2), 1, [[1, 1]], raises=True),
    Record("nn.conv2d", rand(1, 4, 4, 3), rand(2, 2, 2, 2), 1, "SAME", raises=True),
    Record("nn.conv3d", rand(1, 3, 4, 3, 2), rand(2, 2, 2, 2, 2), [1, 1, 2, 1, 1], "SAME"),
    Record("nn.conv3d", rand(2, 1, 3, 3, 3, 1), rand(2, 2, 2, 1, 2), [1] * 5, "VALID"),
    Record("nn.convolution", rand(2, 7, 2), rand(3, 2, 3), 2, "SAME"),
    Record("nn.convolution", rand(2, 8, 2), rand(2, 2, 3), padding="SAME", dilations=[3]),
    Record("nn.convolution", rand(2, 2, 5, 6, 1), rand(2, 3, 1, 2), dilations=2),
    Record("nn.convolution", rand(1, 5, 4, 2), rand(2, 2, 2, 1), padding=PADS, dilations=2),
    Record("nn.convolution", rand(1, 4, 3, 4, 1), rand(2, 2, 2, 1, 2), padding="SAME", dilations=[2, 1, 3]),
    Record("nn.convolution", rand(1, 8, 1), rand(2, 1, 1), 2, dilations=2, raises=True),
    Record("nn.convolution", rand(1, 8), rand(2, 1), raises=True),
    *(
        Record("nn.atrous_conv2d", rand(1, 6, 5, 2), rand(2, 3, 2, 2), 2, padding)
        for padding in ("SAME", "VALID")
    ),
    Record(
        "nn.with_space_to_batch",
        rand(1, 2, 7, 1),
        fn=lambda tf, x: tf.nn.with_space_to_batch(
            x, [2], "VALID", lambda x, *_: x[:, :, 1:] * x[:, :, :-1], spatial_dims=[2]
        ),
    ),
    Record("nn.conv1d_transpose", rand(2, 3, 2), rand(3, 4, 2), [2, 6, 4], 2),
    Record("nn.conv2d_transpose", rand(1, 2, 3, 2), rand(3, 3, 1, 2), [1, 4, 5, 1], 2),
    Record("nn.conv2d_transpose", rand(1, 5, 4, 2), rand(3, 2, 1, 2), [1, 4, 4, 1], 1, PADS),
    Record("nn.conv2d_transpose", rand(1, 2, 3, 2), rand(3, 3, 1, 2), [1, 9, 9, 1], 2, raises=True),
    Record("nn.conv3d_transpose", rand(1, 2, 2, 1, 2), rand(2, 2, 2, 1, 2), [1, 4, 3, 2, 1], 2),
    Record("nn.conv_transpose", rand(1, 2, 3, 2), rand(3, 3, 1, 2), [1, 4, 5, 1], 2, data_format="NHWC"),
    Record("nn.conv_transpose", rand(2, 3, 2), rand(3, 4, 2), [2, 6, 4], 2),
    Record("nn.conv_transpose", rand(2, 3, 2), rand(3, 4, 2), [2, 6], 2, raises=True),
    Record("nn.atrous_conv2d_transpose", rand(1, 5, 4, 2), rand(2, 3, 1, 2), [1, 5, 4, 1], 2, "SAME"),
    Record("nn.atrous_conv2d_transpose", rand(1, 3, 2, 2), rand(2, 2, 1, 2), [1, 6, 5, 1], 3, "VALID"),
    Record("nn.depthwise_conv2d", rand(2, 5, 4, 2), rand(2, 2, 2, 2), [1, 2, 2, 1], "SAME"),
    Record("nn.depthwise_conv2d", rand(1, 5, 4, 2), rand(2, 2, 2, 1), ONES, PADS),
    Record("nn.depthwise_conv2d", rand(1, 5, 6, 2), rand(2, 3, 2, 1), ONES, "SAME", dilations=[3, 2]),
    Record(
        "nn.separable_conv2d", rand(1, 5, 4, 2), rand(2, 2, 2, 2), rand(1, 1, 4, 3), [1, 2, 2, 1], "VALID"
    ),
    Record(
        "nn.separable_conv2d",
        rand(1, 5, 4, 1),
        rand(2, 2, 1, 2),
        rand(1, 1, 2, 3),
        ONES,
        "SAME",
        dilations=[2, 2],
    ),
    Record(
        "nn.depthwise_conv2d_backprop_input", [1, 4, 4, 2], rand(2, 2, 2, 1), rand(1, 3, 3, 2), ONES, "VALID"
    ),
    Record(
        "nn.depthwise_conv2d_backprop_filter", rand(1, 4, 4, 2), [2, 2, 2, 1], rand(1, 3, 3, 2), ONES, "VALID"
    ),
    *(
        Record(
            name,
            distinct(1, 5, 4, 2),
            rand(2, 2, 2, low=0, high=0.04),
            [1, 2, 1, 1],
            "SAME",
            "NHWC",
            [1, 1, 2, 1],
        )
        for name in ("nn.dilation2d", "nn.erosion2d")
    ),
    Record("nn.dilation2d", rand(1, 5, 4, 2), rand(2, 2, 2), ONES, "SAME", "NCHW", ONES, raises=True),
]


def squared(name):
    """Squaring makes the gradient depend on the input, so that the second order has something to check."""
    return lambda tf, *args, **kwargs: tf.square(getattr(tf.nn, name)(*args, **kwargs)) / 10


f32 = np.float32
WINDOW = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
CUBE = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 2, 2, 2, 1], "padding": "VALID"}
image, volume = distinct(1, 4, 4, 1, dtype=f32), distinct(1, 2, 2, 4, 1, dtype=f32)
POOLING = [
    *(
        Record(f"nn.{kind}_{name}", distinct(*shape, dtype=f32), *args, fn=squared(f"{kind}_{name}"))
        for kind in ("max", "avg")
        for name, shape, *args in [
            ("pool", (2, 5, 2), 2, 2, "SAME"),
            ("pool", (1, 5, 4, 2), [3, 2], [1, 2, 1, 1], "VALID"),
            ("pool", (1, 3, 3, 3, 1), 2, 1, "SAME", "NDHWC"),
            ("pool1d", (2, 5, 2), [3], 1, "VALID"),
            ("pool2d", (1, 5, 4, 2), 2, 2, "SAME"),
            ("pool3d", (1, 3, 4, 3, 1), [1, 2, 2], 2, "VALID"),
        ]
    ),
    Record("nn.max_pool", distinct(1, 4, 4, 1), 3, 1, PADS, grad=1),
    Record("nn.max_pool1d", distinct(1, 4, 2), 2, 1, [[0, 0], [1, 1], [0, 0]], grad=1),
    Record("nn.max_pool", rand(4, 4), 2, 2, "SAME", raises=True),
    Record("nn.max_pool", rand(1, 4, 4, 1), 0, 2, "SAME", raises=True),
    Record("nn.avg_pool", rand(1, 4, 4, 1), [2, 2, 2], 2, "SAME", raises=True),
    *(
        Record(
            "nn.max_pool_with_argmax",
            distinct(2, 4, 3, 1, dtype=f32),
            2,
            2,
            "SAME",
            include_batch_in_index=flag,
        )
        for flag in (False, True)
    ),
    Record("nn.pool", distinct(1, 7, 2), [2], "MAX", dilations=[3]),
    Record("nn.pool", rand(1, 5, 5, 1), [2, 3], "AVG", [2, 2], "SAME"),
    Record("nn.pool", rand(1, 5, 5, 1), [2, 2], "AVG", dilations=[2, 2]),
    Record("nn.pool", rand(1, 5, 1), [2], "MIN", raises=True),
    Record("nn.pool", rand(1, 5, 1), [2], "MAX", padding="SAME", dilations=[2], raises=True),
    *(
        Record(
            f"nn.fractional_{kind}_pool", distinct(1, 7, 6, 1), ratio, flag, flag, 5, seed=1, graph="static"
        )
        for kind in ("max", "avg")
        for ratio, flag in [([1, 1.5, 1.5, 1], False), ([1, 1.4, 1.7, 1], True)]
    ),
    Record("nn.fractional_max_pool", rand(1, 7, 6, 1), 0.5, raises=True),
    Record("raw_ops.MaxPoolV2", image, fn=lambda tf, x: tf.square(tf.raw_ops.MaxPoolV2(input=x, **WINDOW))),
    *(
        Record(
            f"raw_ops.{op}",
            Const(x),
            Const(y),
            single(*x.shape),
            fn=raw(op, "orig_input", "orig_output", "grad", **window),
        )
        for op, x, y, window in [
            ("MaxPoolGradGrad", image, image.reshape(1, 2, 2, 2, 2, 1).max((2, 4)), WINDOW),
            ("MaxPool3DGradGrad", volume, volume.reshape(1, 1, 1, 4, 2, 2, 1).max((3, 5)), CUBE),
        ]
    ),
]

RECORDS = CONVOLUTION + POOLING
