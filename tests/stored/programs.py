"""The models behind the stored files, written with documented names only.

`python -m tests.stored.programs FOLDER` writes the files, with what that release predicts from them and
reaches by training on. A folder is written once, by the release that starts a format version.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import tfbind as tf

_RNG = np.random.RandomState(0)
X, Y = _RNG.normal(size=(16, 6)).astype("float32"), _RNG.normal(size=(16, 2)).astype("float32")
keras = tf.keras


class Affine(tf.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.kernel = tf.Variable(tf.random.normal([inputs, outputs], stddev=0.3))
        self.bias = tf.Variable(tf.zeros([outputs]))


class Stack(tf.Module):
    def __init__(self):
        super().__init__()
        self.hidden = [Affine(6, 5), Affine(5, 4)]
        self.heads = {"main": Affine(4, 2)}

    @tf.function(input_signature=[tf.TensorSpec([None, 6])])
    def __call__(self, x):
        for layer in self.hidden:
            x = tf.tanh(x @ layer.kernel + layer.bias)
        return x @ self.heads["main"].kernel + self.heads["main"].bias


@keras.utils.register_keras_serializable("stored")
class Residual(keras.Model):
    def __init__(self, width=5, **kwargs):
        super().__init__(**kwargs)
        self.width = width
        self.blocks = [keras.layers.Dense(width, activation="tanh") for _ in range(2)]
        self.norm = keras.layers.LayerNormalization()
        self.head = keras.layers.Dense(2)

    def call(self, x):
        x = self.blocks[0](x)
        return self.head(self.norm(x + self.blocks[1](x)))

    def get_config(self):
        return {**super().get_config(), "width": self.width}


def _functional():
    layers, inputs = keras.layers, keras.Input((6,))
    shared = layers.Dense(3, activation="tanh")
    sequence = layers.Reshape((3, 2))(inputs)
    left = shared(layers.LSTM(4)(sequence))
    right = shared(layers.GlobalAveragePooling1D()(layers.Conv1D(4, 2)(sequence)))
    return keras.Model(inputs, layers.Dense(2)(layers.Concatenate()([left * 2.0, right + left])))


def _sequential():
    layers = keras.layers
    return keras.Sequential(
        [keras.Input((6,)), layers.Dense(5, activation="tanh"), layers.BatchNormalization(), layers.Dense(2)]
    )


_schedule = keras.optimizers.schedules.ExponentialDecay(0.02, 3, 0.5)
MODELS = {
    "functional": (_functional, lambda: keras.optimizers.Adam(0.02, l1_decay=0.05)),
    "sequential": (_sequential, lambda: keras.optimizers.SGD(_schedule, 0.9, l1_decay=0.05, l2_decay=0.1)),
    "subclassed": (Residual, lambda: keras.optimizers.RMSprop(0.01, momentum=0.5, l1_decay=0.05)),
}


def compiled(kind):
    """A new model with its weights and its optimizer's slots."""
    make, optimizer = MODELS[kind]
    model = make()
    model(X)
    model.compile(optimizer(), keras.losses.HalfSquaredError())
    model.optimizer.build(model.trainable_variables)
    return model


def fit(model):
    """The weights and the optimizer's state after four more steps."""
    model.fit(X, Y, batch_size=8, epochs=2, shuffle=False, verbose=0)
    return [np.array(variable) for variable in (*model.weights, *model.optimizer.variables)]


def module_optimizer():
    return tf.optimizers.Adam(0.02, l1_decay=0.05)


def train(call, variables, optimizer):
    """The variables and the optimizer's state after four more steps."""
    loss_of = tf.losses.HalfSquaredError()
    for _ in range(4):
        with tf.GradientTape() as tape:
            loss = loss_of(Y, call(tf.constant(X)))
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))
    return [np.array(variable) for variable in (*variables, *optimizer.variables)]


def tuned(call):
    """What a loaded function predicts after fine-tuning all the variables that it reads."""
    with tf.GradientTape() as tape:
        call(tf.constant(X))
    train(call, tape.watched_variables(), tf.optimizers.SGD(0.02))
    return [call(tf.constant(X)).numpy()]


def values():
    """One of each kind of value that can be pickled."""
    rows = tf.constant([[1.0, 2.0]])
    return {
        "tensor": tf.constant([[1, 2]], tf.int64),
        "text": tf.constant([b"a\0b"]),
        "variable": tf.Variable([1.5], trainable=False, name="kept"),
        "dtype": tf.bfloat16,
        "shape": tf.TensorShape([None, 3]),
        "dimension": tf.compat.v1.Dimension(3),
        "spec": tf.TensorSpec([None], tf.int32, "ids"),
        "sparse spec": tf.SparseTensorSpec([2, None]),
        "device": tf.DeviceSpec.from_string("/job:a/device:CPU:1"),
        "sparse": tf.SparseTensor([[0, 1]], [2.0], [2, 2]),
        "sparse value": tf.compat.v1.SparseTensorValue([[0]], [1.0], [1]),
        "slices": tf.IndexedSlices(rows, tf.constant([1]), tf.constant([2, 2])),
        "reference": rows.ref(),
    }


def write(folder):
    tf.random.set_seed(0)
    expected = {}
    module, optimizer = Stack(), module_optimizer()
    train(module, module.trainable_variables, optimizer)
    tf.train.Checkpoint(model=module, optimizer=optimizer).write(str(folder / "module" / "checkpoint"))
    tf.saved_model.save(module, str(folder / "module" / "saved_model"), signatures=module.__call__)
    trained = [*module.trainable_variables], optimizer
    old_optimizer = tf.compat.v1.train.AdamOptimizer(0.5)
    (folder / "values.pickle").write_bytes(pickle.dumps((values(), trained, old_optimizer)))
    expected["module predicts"] = [module(X).numpy()]
    expected["module state"] = [np.array(x) for x in (*module.trainable_variables, *optimizer.variables)]
    expected["module trains"] = train(module, module.trainable_variables, optimizer)
    expected["module tunes"] = tuned(tf.saved_model.load(str(folder / "module" / "saved_model")))
    for kind in MODELS:
        model, home = compiled(kind), folder / kind
        home.mkdir()
        expected[f"{kind} state"] = fit(model)
        model.save(home / "model.keras")
        model.save_weights(home / "model.weights.h5")
        tf.train.Checkpoint(model=model, optimizer=model.optimizer).write(str(home / "checkpoint"))
        model.export(str(home / "saved_model"))
        expected[f"{kind} predicts"] = [model.predict(X, verbose=0)]
        expected[f"{kind} trains"] = fit(model)
        expected[f"{kind} tunes"] = tuned(tf.saved_model.load(str(home / "saved_model")).serve)
    flat = {f"{name} {at}": x for name, arrays in expected.items() for at, x in enumerate(arrays)}
    np.savez_compressed(folder / "expected.npz", **flat)


if __name__ == "__main__":
    from tests.stored import programs  # under its own name, which files record

    programs.write(Path(sys.argv[1]))
