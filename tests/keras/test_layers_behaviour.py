"""What the table of cases cannot show: errors, adapting, custom cells, and what Keras has no kernel for."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tests.keras.reference import agree, noise, with_gradient
from tfbind.keras import layers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.mark.parametrize(
    ("kind", "args", "name", "value"),
    [
        ("Conv2D", (), "filters", 0),
        ("Conv2D", (2, 3), "padding", "causal"),
        ("Conv2D", (2, 3), "strides", (1, 1, 1)),
        ("Conv2D", (2, 3), "groups", 3),
        ("Conv2D", (2, 3, 2), "dilation_rate", 2),
        ("Conv1DTranspose", (2, 3), "output_padding", 1),
        ("MaxPooling2D", (), "data_format", "NHWC"),
        ("Dropout", (), "rate", 1.5),
        ("Embedding", (3, 2), "lora_rank", 2),
        ("LSTM", (2,), "use_cudnn", True),
        ("GRU", (), "units", -1),
        ("Bidirectional", (layers.GRU(1),), "merge_mode", "max"),
        ("MultiHeadAttention", (1, 1), "flash_attention", True),
        ("Reshape", (), "target_shape", (-1, -1)),
        ("Permute", (), "dims", (0, 1)),
        ("Resizing", (2, 2), "fill_mode", "reflect"),
    ],
)
def test_a_bad_argument_is_refused_by_name(kind, args, name, value):
    needed = {"kernel_size": 3} if name == "filters" else {}
    with pytest.raises(ValueError, match=f"`{name}`") as caught:
        getattr(layers, kind)(*args, **needed, **{name: value})
    assert kind in str(caught.value)


@pytest.mark.parametrize(
    ("layer", "inputs", "options", "expected"),
    [
        (layers.Conv2D(2, 3), noise(2, 5, 5), {}, "4 axes"),
        (layers.Conv2D(2, 3), noise(1, 2, 5, 1), {}, r"at least \(3, 3\)"),
        (layers.Conv1D(2, 1), np.array([[["a"]]]), {}, "numbers"),
        (layers.Conv1D(2, 1, groups=2), noise(1, 2, 3), {}, "divisor"),
        (layers.MaxPooling1D(4, 1), noise(1, 2, 3), {}, "at least"),
        (layers.GroupNormalization(3), noise(2, 4), {}, "divisor"),
        (layers.LayerNormalization(axis=3), noise(2, 4), {}, "among the axes"),
        (layers.LSTM(2), noise(2, 4), {}, "3 axes"),
        (layers.LSTM(2), noise(2, 0, 4), {}, "at least one step"),
        (layers.LSTM(2), noise(2, 3, 4), {"initial_state": noise(2, 2)}, r"\[\(2, 2\), \(2, 2\)\]"),
        (layers.GRU(2), noise(2, 3, 4), {"mask": np.ones((2, 4), bool)}, "one for each step"),
        (layers.MultiHeadAttention(1, 2), noise(2, 3, 4), {"value": noise(2, 4)}, "number of axes"),
        (layers.Add(), [noise(2, 3), noise(2, 4)], {}, "equal or 1"),
        (layers.Add(), noise(2, 3), {}, "a list"),
        (layers.Concatenate(), [noise(2, 3, 1), noise(2, 4, 1)], {}, "only along axis -1"),
        (layers.Dot(1), [noise(2, 3), noise(2, 4)], {}, "equal sizes"),
        (layers.Reshape((-1, 2)), noise(2, 3), {}, r"\(-1, 2\)"),
        (layers.Cropping1D(2), noise(1, 4, 1), {}, "leave something"),
    ],
)
def test_a_bad_input_names_the_layer(layer, inputs, options, expected):
    with pytest.raises(ValueError, match=expected) as caught:
        layer(inputs, **options)
    assert layer.name in str(caught.value)


@pytest.mark.parametrize("bad", [3, -4])
def test_an_id_out_of_range_names_the_layer(bad):
    layer = layers.Embedding(3, 2, name="words")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)\[0, 3\).*words"):
        layer(tf.constant([0, bad]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="words"):
        tf.function(layer)(tf.constant([0, bad]))


@pytest.mark.parametrize(
    "layer", [layers.LSTM(2), layers.GRU(2), layers.Conv1D(2, 1), layers.BatchNormalization()]
)
def test_an_empty_batch(layer):
    x = tf.zeros((0, 3, 2))
    unknown = tf.function(
        lambda x: with_gradient(tf, layer, x), input_signature=[tf.TensorSpec((None, 3, 2))]
    )
    for y, gradient in (with_gradient(tf, layer, x), unknown(x)):
        assert (y.shape[0], gradient.shape) == (0, x.shape)


@pytest.mark.parametrize("axis", [-1, None, (1, 2)])
def test_adapt(axis):
    def adapted(tf):
        data, found = noise(10, 3, 2) * 3 + 5, []
        for source in (data, tf.data.Dataset.from_tensor_slices(data).batch(4)):
            layer = tf.keras.layers.Normalization(axis)
            layer.adapt(source)
            found.append([layer(data), layer.get_weights()[:2]])
        return found

    agree(adapted)


def test_the_merging_functions():
    def merged(tf):
        names = "add subtract multiply average maximum minimum concatenate dot".split()
        return [getattr(tf.keras.layers, name)([noise(2, 3), noise(2, 3, seed=1)]) for name in names]

    agree(merged)


@pytest.mark.parametrize("traced", [False, True])
def test_a_custom_cell(traced):
    def run(tf):
        class Leaky(tf.keras.layers.Layer):
            state_size = 2

            def __init__(self):
                super().__init__()
                self.dense = tf.keras.layers.Dense(2, kernel_initializer="ones")

            def call(self, inputs, states):
                state = states[0] / 2 + self.dense(inputs)
                return tf.tanh(state), [state]

        layer = tf.keras.layers.RNN(Leaky(), return_sequences=True)
        layer(noise(2, 3, 4))

        def both(x):
            return with_gradient(tf, lambda x: layer(x, mask=x[..., 0] > -1), x)

        return (tf.function(both) if traced else both)(tf.constant(noise(2, 3, 4)))

    agree(run)


def test_second_derivatives_of_an_lstm():
    def run(tf):
        layer = tf.keras.layers.LSTM(2, kernel_initializer="ones", recurrent_initializer="identity")
        return with_gradient(tf, lambda x: with_gradient(tf, layer, x)[1], noise(2, 3, 1))

    agree(run)


def test_a_recurrent_layer_hands_its_mask_on_when_told_to():
    first = layers.GRU(2, return_sequences=True)
    first.supports_masking = True
    model = tf.keras.Sequential([layers.Embedding(4, 2, mask_zero=True), first, layers.LSTM(2)])
    assert_same(model(np.array([[1, 2, 0, 0]])), model(np.array([[1, 2]])))


def test_a_transposed_convolution_is_the_gradient_of_the_plain_one():
    options = {"dilation_rate": 2, "use_bias": False, "data_format": "channels_first"}
    plain, transposed = layers.Conv2D(3, 2, **options), layers.Conv2DTranspose(2, 2, **options)
    x, upstream = tf.constant(noise(1, 2, 5, 6)), tf.constant(noise(1, 3, 3, 4))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = plain(x)
    transposed(upstream)
    transposed.set_weights(plain.get_weights())
    assert_same(transposed(upstream), tape.gradient(y, x, upstream))


def test_attention_projections_start_unlike_and_with_the_fans_of_their_axes():
    layer = layers.MultiHeadAttention(30, 40)
    layer.build((1, 2, 20), (1, 2, 20))
    assert not np.allclose(layer.query_dense.kernel, layer.key_dense.kernel)
    for dense in (layer.query_dense, layer.output_dense):
        assert np.abs(dense.kernel).max() == pytest.approx((6 / 1220) ** 0.5, rel=0.01)
