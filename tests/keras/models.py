"""Small models for Keras on tfbind and on TensorFlow, with the same data and weights."""

import numpy as np

_RNG = np.random.default_rng(0)
X = _RNG.normal(size=(22, 4))
LABELS = _RNG.integers(0, 3, 22)
TARGETS = _RNG.normal(size=(22, 2))
TOKENS = _RNG.integers(0, 5, (22, 3)).astype("int32")
WEIGHTS = _RNG.random(22)


def both():
    import keras

    import tfbind

    for library in (tfbind.keras, keras):
        library.backend.clear_session(free_memory=False)
    return tfbind.keras, keras


def seeded(model, seed=1):
    rng = np.random.default_rng(seed)
    model.set_weights(
        [
            rng.uniform(0.1, 0.5, w.shape) * (1 if "variance" in v.name else rng.choice([-1, 1], w.shape))
            for v, w in zip(model.weights, model.get_weights())
        ]
    )
    return model


def assert_close(ours, theirs):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, (list, tuple)):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs):
            assert_close(*pair)
    else:
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=2e-5)


def sequential(keras):
    layers = keras.layers
    hidden = layers.Dense(
        5, "tanh", kernel_regularizer="l2", activity_regularizer="l1", kernel_constraint="unit_norm"
    )
    model = keras.Sequential(
        [keras.Input((4,)), hidden, layers.BatchNormalization(), layers.Dense(3, "softmax")]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"], weighted_metrics=["acc"])
    return seeded(model), X, LABELS


def functional(keras, shared_with_inner=False):
    """It has a shared layer, operators, a mask, nested models, a dict of inputs and two outputs."""
    layers = keras.layers
    a, b = keras.Input((4,), name="a"), keras.Input((3,), dtype="int32", name="b")
    shared, first = layers.Dense(4, name="shared"), keras.Input((4,))
    inner = keras.Model(first, layers.Dense(2)(shared(first) if shared_with_inner else first), name="inner")
    read = layers.LSTM(3)(layers.Embedding(5, 2, mask_zero=True)(b))
    mixed = layers.Concatenate()([shared(shared(a) * 0.5 + a)[:, 1:], read])
    head = keras.Sequential([layers.Dense(4), layers.Dense(3)], name="head")
    model = keras.Model({"a": a, "b": b}, [head(mixed), inner(layers.Dense(4)(mixed))])
    model.compile(
        keras.optimizers.SGD(keras.optimizers.schedules.ExponentialDecay(0.1, 5, 0.9), momentum=0.5),
        [keras.losses.SparseCategoricalCrossentropy(from_logits=True), "mse"],
        loss_weights=[1, 0.5],
        metrics=[["acc"], [keras.metrics.MeanAbsoluteError(), keras.losses.mean_squared_error]],
    )
    return seeded(model), {"a": X, "b": TOKENS}, [LABELS, TARGETS]


def named_outputs(keras):
    x = keras.Input((4,))
    model = keras.Model(x, {"q": keras.layers.Dense(1, "sigmoid")(x), "p": keras.layers.Dense(2)(x)})
    model.compile(
        "rmsprop", {"q": "binary_crossentropy", "p": "mae"}, {"q": 2.0, "p": 1.0}, {"q": "acc", "p": ["mse"]}
    )
    return seeded(model), X, {"q": LABELS % 2, "p": TARGETS}


def subclass_of(keras):
    class Net(keras.Model):
        def __init__(self, width, **kwargs):
            super().__init__(**kwargs)
            self.z = keras.layers.Dense(width)
            self.blocks = []
            self.blocks.append(keras.layers.Dense(width, "relu"))
            self.blocks.append([keras.layers.Dense(width)])
            self.by_name = {"k": keras.layers.Dense(width)}
            self._last = keras.layers.Dense(2)
            self.scale = self.add_weight(shape=(2,), initializer="ones")
            self.size = keras.metrics.Mean(name="size")

        def get_config(self):
            return {**super().get_config(), "width": self.z.units}

        def call(self, x):
            x = self.by_name["k"](self.blocks[1][0](self.blocks[0](self.z(x))))
            self.add_loss(x[0, 0] ** 2)
            self.size.update_state(x)
            return self._last(x) * self.scale

    return Net


def subclassed(keras):
    model = subclass_of(keras)(3)
    model(X)
    model.compile("adam", "mse", metrics=["mae"], steps_per_execution=2)
    return seeded(model), X, TARGETS


MODELS = [sequential, functional, named_outputs, subclassed]
