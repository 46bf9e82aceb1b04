"""The cases on which each layer is compared with Keras's."""

import numpy as np


class New:
    """A layer, described so that either library can make it."""

    def __init__(self, kind, *args, **kwargs):
        self.kind, self.args, self.kwargs = kind, args, kwargs

    def make(self, keras):
        def made(value):
            if isinstance(value, list):
                return [made(item) for item in value]
            return value.make(keras) if isinstance(value, New) else value

        kwargs = {name: made(value) for name, value in self.kwargs.items()}
        return getattr(keras.layers, self.kind)(*map(made, self.args), **kwargs)

    def on(self, *inputs, masks=None, fixed=(), **options):
        """Give the inputs, as arrays or as shapes without the batch axis, and the keywords of the call.

        `masks` says which inputs have one. The axes in `fixed` are known when the layer is traced.
        """
        rng = np.random.default_rng(0)

        def array(shape):
            if isinstance(shape, list):
                return [array(item) for item in shape]
            return rng.normal(size=(3, *shape)).astype("float32") if isinstance(shape, tuple) else shape

        self.inputs, self.masks, self.fixed = [array(item) for item in inputs], masks, fixed
        self.options = {name: array(value) for name, value in options.items()}
        return self

    def __repr__(self):
        settings = {**self.kwargs, **getattr(self, "options", {})}
        inner = [repr(arg) for arg in self.args if isinstance(arg, (New, list))]
        return "-".join([self.kind, *inner, *settings, *["masked"] * bool(getattr(self, "masks", None))])


VECTOR, SEQUENCE, IMAGE, VOLUME = (4,), (5, 4), (6, 7, 4), (4, 5, 4, 2)
STEPS = np.array([[1, 1, 1, 0, 0], [0, 1, 0, 1, 1], [1, 1, 1, 1, 1]], bool)
OTHER = np.array([[1, 0, 1, 1, 0], [1, 1, 0, 0, 1], [1, 1, 1, 0, 1]], bool)
IDS = np.array([[1, 2, 2, 0, 0], [3, 0, 5, 1, 1], [4, -1, 1, 2, 3]])
FIRST = {"data_format": "channels_first"}
ALL, STATE = {"return_sequences": True}, {"return_state": True}
DROPPING = {"dropout": 0.3, "recurrent_dropout": 0.4, "seed": 1}
ANY = (0, 1, 2, 3)
BYTES = np.arange(3 * 5 * 8 * 2).reshape(3, 5, 8, 2).astype("uint8")


def scaled(x, by=2.0):
    return x * by


CASES = [
    New("Conv1D", 3, 2, 2, activation="relu", kernel_regularizer="l2", bias_constraint="non_neg").on(
        SEQUENCE
    ),
    New("Conv1D", 3, 3, padding="causal", dilation_rate=2, use_bias=False).on(SEQUENCE),
    New("Conv2D", 3, (2, 3), (2, 1), "same", activity_regularizer="l1").on(IMAGE),
    New("Conv2D", 6, 2, groups=2).on(IMAGE),
    New("Conv2D", 3, 2, dilation_rate=(2, 3), padding="same", dtype="float64").on(IMAGE),
    New("Conv2D", 3, 2, activation="softmax", **FIRST).on(IMAGE, fixed=[1]),
    New("Conv3D", 3, 2, (1, 2, 1), "same").on(VOLUME),
    New("Conv3D", 4, 2, groups=2, dilation_rate=(2, 1, 1)).on(VOLUME),
    New("Conv1DTranspose", 3, 2, 3).on(SEQUENCE),
    New("Conv1DTranspose", 3, 4, 2, "same", output_padding=1).on(SEQUENCE),
    New("Conv2DTranspose", 3, 3, 2, "same", activation="tanh").on(IMAGE),
    New("Conv2DTranspose", 3, 3, 2, output_padding=(0, 1)).on(IMAGE),
    New("Conv3DTranspose", 3, 2, (2, 1, 2)).on(VOLUME),
    New("DepthwiseConv1D", 2, 2, depth_multiplier=2).on(SEQUENCE),
    New("DepthwiseConv2D", 3, padding="same", dilation_rate=2, depthwise_regularizer="l1").on(IMAGE),
    New("DepthwiseConv2D", 2, 2, **FIRST).on(IMAGE, fixed=[1]),
    New("SeparableConv1D", 3, 2, dilation_rate=2, depth_multiplier=2).on(SEQUENCE),
    New("SeparableConv2D", 3, 3, 2, "same", pointwise_constraint="unit_norm").on(IMAGE),
    New("MaxPooling1D", 3, 2, "same").on(SEQUENCE),
    New("MaxPooling2D").on(IMAGE),
    New("MaxPooling3D", (2, 2, 1), **FIRST).on(VOLUME),
    New("AveragePooling1D", 2, **FIRST).on(SEQUENCE),
    New("AveragePooling2D", 3, (2, 1), "same").on(IMAGE),
    New("AveragePooling3D", 2).on(VOLUME),
    New("GlobalAveragePooling1D").on(SEQUENCE),
    New("GlobalAveragePooling1D", keepdims=True).on(SEQUENCE, masks=[STEPS]),
    New("GlobalAveragePooling2D", **FIRST).on(IMAGE),
    New("GlobalAveragePooling3D").on(VOLUME),
    New("GlobalMaxPooling1D").on(SEQUENCE),
    New("GlobalMaxPooling2D", keepdims=True).on(IMAGE),
    New("GlobalMaxPooling3D", **FIRST).on(VOLUME),
    New("BatchNormalization", momentum=0.7).on(IMAGE),
    New("BatchNormalization", momentum=0.7, center=False, scale=False, epsilon=1e-6).on(VECTOR),
    New("BatchNormalization", axis=1, gamma_regularizer="l2").on(SEQUENCE, fixed=[1]),
    New("BatchNormalization", momentum=0.5).on(SEQUENCE, masks=[STEPS]),
    New("BatchNormalization", trainable=False).on(SEQUENCE),
    New(
        "BatchNormalization", renorm=True, renorm_clipping={"rmax": 1.2, "dmax": 0.3}, renorm_momentum=0.8
    ).on(SEQUENCE),
    New("LayerNormalization").on(SEQUENCE, masks=[STEPS]),
    New("LayerNormalization", axis=(1, -1), center=False).on(IMAGE, fixed=[1]),
    New("LayerNormalization", rms_scaling=True).on(VECTOR),
    New("GroupNormalization", 2).on(IMAGE),
    New("GroupNormalization", -1, axis=1, scale=False).on(IMAGE, fixed=[1]),
    New("RMSNormalization").on(SEQUENCE),
    New("RMSNormalization", axis=[1, 2]).on(SEQUENCE, fixed=[1]),
    New("UnitNormalization", axis=(1, 2)).on(IMAGE),
    New("Normalization", mean=[1.0, 2, 3, 4], variance=[2.0, 1, 0.5, 3]).on(SEQUENCE),
    New("Normalization", axis=None, mean=1.0, variance=3.0, invert=True).on(VECTOR),
    New("Dropout", 0.4, seed=1).on(SEQUENCE, masks=[STEPS]),
    New("Dropout", 0.4, noise_shape=(None, 1, 4), seed=2).on(SEQUENCE),
    New("SpatialDropout1D", 0.5, seed=1).on(SEQUENCE),
    New("SpatialDropout2D", 0.5, seed=1, **FIRST).on(IMAGE),
    New("SpatialDropout3D", 0.5, seed=1).on(VOLUME),
    New("GaussianNoise", 0.5, seed=1).on(VECTOR),
    New("GaussianDropout", 0.3, seed=1).on(VECTOR),
    New("Embedding", 6, 3).on(IDS),
    New("Embedding", 6, 3, mask_zero=True, embeddings_regularizer="l2").on(IDS.astype("float32")),
    New("SimpleRNN", 3, **ALL, **DROPPING).on(SEQUENCE),
    New("SimpleRNN", 3, go_backwards=True, use_bias=False, **STATE).on(
        SEQUENCE, masks=[STEPS], initial_state=(3,)
    ),
    New("LSTM", 3).on(SEQUENCE),
    New("LSTM", 3, go_backwards=True, use_bias=False, **ALL, **STATE).on(
        SEQUENCE, initial_state=[(3,), (3,)]
    ),
    New("LSTM", 3, **ALL, **STATE).on(SEQUENCE, masks=[STEPS]),
    New("LSTM", 3, activation="softsign", unit_forget_bias=False, unroll=True, **DROPPING).on(
        SEQUENCE, fixed=[1]
    ),
    New("LSTM", 3, dropout=0.3, seed=1).on(SEQUENCE),
    New("LSTM", 3, stateful=True).on(SEQUENCE, fixed=[0]),
    New("GRU", 3, zero_output_for_mask=True, **ALL).on(SEQUENCE, masks=[STEPS]),
    New("GRU", 3, reset_after=False, **DROPPING).on(SEQUENCE),
    New("GRU", 3, **DROPPING).on(SEQUENCE),
    New("GRU", 3, dropout=0.3, seed=1, stateful=True).on(SEQUENCE, fixed=[0]),
    New("RNN", New("GRUCell", 3, reset_after=False), **STATE).on(SEQUENCE),
    New("RNN", [New("LSTMCell", 3, **DROPPING), New("SimpleRNNCell", 2)], **ALL, **STATE).on(SEQUENCE),
    New("RNN", [New("GRUCell", 3), New("GRUCell", 2)]).on(SEQUENCE, masks=[STEPS]),
    New("SimpleRNNCell", 3).on(VECTOR, (3,)),
    New("LSTMCell", 3).on(VECTOR, [(3,), (3,)]),
    New("GRUCell", 3).on(VECTOR, [(3,)]),
    New("StackedRNNCells", [New("GRUCell", 3), New("LSTMCell", 2)]).on(VECTOR, [(3,), [(2,), (2,)]]),
    New("Bidirectional", New("LSTM", 2, **ALL)).on(SEQUENCE, masks=[STEPS]),
    New("Bidirectional", New("GRU", 2, **STATE), merge_mode=None).on(SEQUENCE, initial_state=[(2,), (2,)]),
    New("Bidirectional", New("SimpleRNN", 2), "ave", backward_layer=New("LSTM", 2, go_backwards=True)).on(
        SEQUENCE
    ),
    New("Bidirectional", New("RNN", New("GRUCell", 2)), "mul").on(SEQUENCE),
    New("TimeDistributed", New("Conv1D", 2, 2)).on(IMAGE),
    New("TimeDistributed", New("BatchNormalization", momentum=0.5)).on(SEQUENCE, fixed=[1]),
    New("TimeDistributed", New("Dropout", 0.5, seed=1)).on(SEQUENCE),
    New("MultiHeadAttention", 2, 3).on(SEQUENCE, (6, 2)),
    New("MultiHeadAttention", 2, 3).on(SEQUENCE, SEQUENCE, masks=[STEPS, OTHER], use_causal_mask=True),
    New("MultiHeadAttention", 2, 3, value_dim=2, dropout=0.3, seed=1, use_gate=True).on(
        SEQUENCE, SEQUENCE, (5, 3), masks=[STEPS, None, OTHER]
    ),
    New("MultiHeadAttention", 2, 3, output_shape=(2, 3), sliding_window=2, use_bias=False).on(
        SEQUENCE, SEQUENCE, attention_mask=OTHER[:, None], return_attention_scores=True
    ),
    New("MultiHeadAttention", 2, 2, kernel_regularizer="l2", activity_regularizer="l2").on(
        (2, 3, 4), (3, 2, 4), return_attention_scores=True
    ),
    New("MultiHeadAttention", 2, 2, attention_axes=-2).on((2, 3, 4), (2, 5, 4)),
    New("Attention", use_scale=True, dropout=0.2, seed=1).on([SEQUENCE, (6, 3), (6, 4)]),
    New("Attention", True, "concat").on(
        [SEQUENCE, SEQUENCE], masks=[STEPS, OTHER], use_causal_mask=True, return_attention_scores=True
    ),
    New("EinsumDense", "abc,cde->abde", (None, 2, 3), "relu", bias_axes="d").on(SEQUENCE),
    New("EinsumDense", "...c,cd->...d", 3, bias_axes="d").on(IMAGE),
    New("EinsumDense", "ab...,bc->ac...", 3, bias_axes="c").on(IMAGE, fixed=[1]),
    New("Add").on([SEQUENCE, SEQUENCE, VECTOR]),
    New("Subtract").on([SEQUENCE, (1, 4)]),
    *(
        New(kind).on([SEQUENCE] * 2, masks=[STEPS, OTHER])
        for kind in ("Add", "Multiply", "Average", "Maximum")
    ),
    *(New(kind).on([SEQUENCE] * 3, masks=[STEPS, None, OTHER]) for kind in ("Multiply", "Minimum")),
    New("Concatenate").on([SEQUENCE, (5, 2)], masks=[STEPS, OTHER]),
    New("Concatenate", axis=1).on([SEQUENCE, (2, 4)], masks=[STEPS, None]),
    New("Dot", 1, normalize=True).on([VECTOR, VECTOR]),
    New("Dot", (1, -1)).on([SEQUENCE, (2, 5)]),
    New("Flatten").on(IMAGE),
    New("Flatten", **FIRST).on(IMAGE, fixed=ANY),
    New("Reshape", (-1, 2)).on(SEQUENCE),
    New("Permute", (3, 1, 2)).on(IMAGE),
    New("RepeatVector", 2).on(VECTOR),
    New("ZeroPadding1D", (1, 2)).on(SEQUENCE),
    New("ZeroPadding2D", ((0, 1), (2, 3)), **FIRST).on(IMAGE),
    New("ZeroPadding3D", (1, 0, 2)).on(VOLUME),
    New("Cropping1D", (2, 0)).on(SEQUENCE),
    New("Cropping2D", 1, **FIRST).on(IMAGE),
    New("Cropping3D").on(VOLUME),
    New("UpSampling1D", 3).on(SEQUENCE),
    New("UpSampling2D", (2, 3), **FIRST).on(IMAGE),
    New("UpSampling2D", interpolation="bilinear").on(IMAGE),
    New("UpSampling3D", (1, 2, 3)).on(VOLUME),
    New("Activation", "gelu").on(SEQUENCE, masks=[STEPS]),
    New("ReLU", 1.0, 0.1, 0.3).on(VECTOR),
    New("LeakyReLU").on(VECTOR),
    New("PReLU", shared_axes=[1, 2]).on(IMAGE),
    New("ELU", 0.5).on(VECTOR),
    New("Softmax", axis=(1, 2)).on(SEQUENCE),
    New("Softmax").on((5,), masks=[STEPS]),
    New("Lambda", scaled, arguments={"by": 3.0}).on(VECTOR),
    New("Identity").on(SEQUENCE, masks=[STEPS]),
    New("Masking", 1.0).on(np.stack([STEPS, OTHER], -1).astype("float32")),
    New("ActivityRegularization", 0.1, 0.2).on(VECTOR),
    New("Rescaling", 1 / 255, [1.0, 2.0]).on(BYTES),
    New("Resizing", 4, 4, crop_to_aspect_ratio=True, antialias=True).on((5, 8, 2)),
    New("Resizing", 8, 5, "nearest", pad_to_aspect_ratio=True, fill_value=2.0, **FIRST).on(IMAGE),
    New("Resizing", 3, 7, "bicubic").on(BYTES),
]
