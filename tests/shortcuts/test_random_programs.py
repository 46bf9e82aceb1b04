"""Random training programs in which something changes late. With shortcuts they give the same bits as without."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfbind as tf
from tfbind._replay import keys
from tfbind._replay.repeats import REPEATS, Repeats
from tfbind._tracing import arguments, object_keys

STEPS = 44


@dataclasses.dataclass
class Settings:
    gain: float = 1.0


class Program:
    def __init__(self, optimizer, traced):
        rng = self.rng = np.random.default_rng(0)
        self.weights = [tf.Variable(rng.normal(size=s), dtype=tf.float32) for s in [(6, 6), (6,), (9, 6)]]
        self.optimizer, self.settings = OPTIMIZERS[optimizer](), Settings()
        self.rows, self.scalar, self.axis, self.limit, self.names = 4, 0.5, 1, 5.0, "ab"
        self.between, self.factors = lambda: None, [1.0]

        def scaled(x, settings, factors=self.factors, **terms):
            for term in terms.values():
                x = x * 0.5 + term
            return x * settings.gain * factors[0]

        def shifted(x, by=0.25):
            return tf.cond(tf.reduce_sum(x) > 0, lambda: x + by, lambda: x - by)

        self.plain = shifted
        wrap = (lambda fn: tf.function(fn, autograph=False)) if traced else lambda fn: fn
        self.scaled, self.shifted = wrap(scaled), wrap(shifted)
        self.noisy = wrap(lambda x, w: tf.nn.dropout(x, 0.25) * w)

    def step(self, layers):
        x = tf.constant(self.rng.normal(size=(self.rows, 6)), tf.float32)
        x = self.shifted(
            self.scaled(x, self.settings, **{name: float(ord(name) - 97) for name in self.names})
        )
        with tf.GradientTape() as tape:
            x += tf.gather(self.weights[2], self.rng.integers(9, size=self.rows)) * self.weights[1]
            for layer in layers:
                x = LAYERS[layer](self, x, *self.weights[:2])
            loss = tf.reduce_mean(tf.tanh(x @ self.weights[0]) ** 2) * self.scalar
        self.between()
        grads, norm = tf.clip_by_global_norm(tape.gradient(loss, self.weights), self.limit)
        self.optimizer.apply_gradients(zip(grads, self.weights))
        return [tensor.numpy().tobytes() for tensor in (loss, norm, *self.weights)]


LAYERS = [
    lambda p, x, w, b: tf.tanh(x @ w + b),
    lambda p, x, w, b: x * b * b + b,
    lambda p, x, w, b: x - tf.reduce_max(x, p.axis, keepdims=True),
    lambda p, x, w, b: tf.nn.softmax(tf.reshape(tf.identity(x), [-1, 6]) * p.scalar),
    lambda p, x, w, b: tf.concat([x[:, 3:], x[:, :3]], 1) + w[0],
    lambda p, x, w, b: tf.nn.dropout(x, 0.25),
    lambda p, x, w, b: p.noisy(x, b),
]
OPTIMIZERS = {
    "Adam": lambda: tf.optimizers.Adam(0.01, beta_1=np.array(0.9, np.float32)),
    "SGD": lambda: tf.optimizers.SGD(0.1, momentum=0.5, l2_decay=0.01),
    "RMSprop": lambda: tf.optimizers.RMSprop(lambda: 0.01),
    "v1": lambda: tf.compat.v1.train.MomentumOptimizer(0.1, 0.5),
}


def hyperparameter(p):
    if hasattr(p.optimizer, "beta_1"):
        p.optimizer.beta_1[...] = 0.5
    else:  # past any __setattr__
        vars(p.optimizer).update(
            dict.fromkeys({"momentum", "_momentum", "rho"} & set(vars(p.optimizer)), 0.25)
        )


CHANGES = {
    "shape": lambda p: setattr(p, "rows", 7),
    "scalar": lambda p: setattr(p, "scalar", 0.75),
    "axis": lambda p: setattr(p, "axis", 0),
    "limit": lambda p: setattr(p, "limit", 1e-3),
    "hyperparameter": hyperparameter,
    "decay": lambda p: (
        hasattr(p.optimizer, "l2_decay") and p.optimizer.set_decay_multipliers(p.weights[0], l2=9)
    ),
    "default": lambda p: setattr(p.plain, "__defaults__", (0.5,)),
    "default's content": lambda p: p.factors.insert(0, 2.0),
    "attribute": lambda p: setattr(p.settings, "gain", 3.0),
    "keyword order": lambda p: setattr(p, "names", "ba"),
    "seed": lambda p: tf.random.set_seed(2),
    "variable": lambda p: setattr(p, "between", lambda: p.weights[0].assign(p.weights[0] * 0.5)),
}


def run(shortcuts, layers, optimizer, change, late, traced=True):
    tf.config.set_shortcuts(shortcuts)
    tf.random.set_seed(1)
    program, results = Program(optimizer, traced), []
    for step in range(STEPS):
        if step == late:
            CHANGES[change](program)
        results.append(program.step(layers))
    return results


def agree(layers, *program):
    """Without randomness, whose numbers differ in a function, the program also equals its plain Python."""
    found = run(True, layers, *program)
    return found == run(False, layers, *program) and (
        max(layers) > 4 or found == run(False, layers, *program, False)
    )


@pytest.mark.parametrize("change", CHANGES)
@settings(max_examples=3)
@given(
    layers=st.lists(st.integers(0, len(LAYERS) - 1), min_size=1, max_size=4),
    optimizer=st.sampled_from(list(OPTIMIZERS)),
    late=st.integers(20, STEPS - 4),
)
def test_shortcuts_change_no_bit(change, layers, optimizer, late):
    assert agree(layers, optimizer, change, late)


def test_the_switch_decides_whether_recordings_run(calls):
    run(False, [0], "SGD", "scalar", 30)
    assert not calls
    run(True, [0], "SGD", "scalar", 30)
    assert len(calls) == 3 * (STEPS - REPEATS)  # the gradients, the clipping and the update


def without_last_part(patch):
    entry = Repeats.entry
    patch.setattr(Repeats, "entry", lambda self, *key: entry(self, key[0]))


@pytest.mark.parametrize(
    ("change", "plant"),
    [
        ("limit", without_last_part),
        ("hyperparameter", lambda patch: patch.setattr(keys.AttributeKeys, "__call__", lambda *_: 1)),
        ("attribute", lambda patch: patch.setattr(object_keys, "_stored", lambda *_: None)),
        ("default", lambda patch: patch.setattr(arguments.Parameters, "_follow_defaults", lambda _: None)),
    ],
)
def test_a_key_that_omits_something_is_caught(change, plant, monkeypatch):
    assert agree([0], "Adam", change, 30)
    plant(monkeypatch)
    assert not agree([0], "Adam", change, 30)
