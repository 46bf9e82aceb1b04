"""Models whose files of format 1 hold what Keras itself would not look for.

`python -m tests.stored.unusual FOLDER` writes them, once, with the release that starts the format.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import tfbind as tf
from tests.stored.programs import X, Y, fit, train

keras, layers = tf.keras, tf.keras.layers
registered = keras.utils.register_keras_serializable("stored")


class Holder(tf.Module):
    def __init__(self):
        self.scale, self.shift = tf.Variable([1.0, 2.0]), tf.Variable(3.0, trainable=False)
        self.dense = layers.Dense(2)
        self.dense.build((None, 2))

    def __call__(self, x):
        return self.dense(x[:, :2] * self.scale + self.shift)


@registered
class Plain(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.fixed, self.holder = tf.Variable(2.0, trainable=False), Holder()
        self.listed = [tf.Variable(1.0)]
        self.weight = self.add_weight((2,), "ones")

    def call(self, x):
        return self.holder(x * self.fixed * self.listed[0] * self.weight)


@registered
class Gained(layers.Dense):
    def build(self, shape):
        super().build(shape)
        self.gain = self.add_weight((), "ones")

    def call(self, x):
        return super().call(x) * self.gain


@registered
class Filled(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.blocks = [None]
        self.blocks[0] = layers.Dense(2)

    def call(self, x):
        return self.blocks[0](x)


def model():
    inputs, encoder = keras.Input((6,)), layers.Dense(2)
    made = keras.Model(inputs, Filled()(Gained(2)(Plain()(encoder(inputs)))))
    made.encoder = encoder
    made.compile(tf.optimizers.Nadam(0.05, l1_decay=0.01), "half_squared_error")
    made.optimizer.build(made.trainable_variables)
    return made


def module():
    holder, optimizer = Holder(), tf.optimizers.Adam(0.05)
    return holder, optimizer, tf.train.Checkpoint(holder=holder, optimizer=optimizer)


def small():
    made = keras.Sequential([keras.Input((6,)), layers.Dense(2)])
    made.compile("adam", "mse")
    made.fit(X, Y, verbose=0)
    return made


def write(folder):
    folder.mkdir()
    made = model()
    expected = {"state": fit(made)}
    made.save(folder / "model.keras")
    made.save_weights(folder / "model.weights.h5")
    tf.train.Checkpoint(model=made).write(str(folder / "model"))
    expected["trains"] = fit(made)
    holder, optimizer, checkpoint = module()
    train(holder, holder.trainable_variables, optimizer)
    checkpoint.write(str(folder / "module"))
    expected["module"] = train(holder, holder.trainable_variables, optimizer)
    (folder / "model.pickle").write_bytes(pickle.dumps(made := small()))
    expected["pickle"] = fit(made)
    np.savez(
        folder / "expected.npz",
        **{f"{name} {at}": x for name, xs in expected.items() for at, x in enumerate(xs)},
    )


if __name__ == "__main__":
    from tests.stored import unusual  # under its own name, which files record

    unusual.write(Path(sys.argv[1]))
