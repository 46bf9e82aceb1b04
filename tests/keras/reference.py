"""Running one piece of Keras code in both libraries."""

import inspect

import keras
import numpy as np
import tensorflow

import tfbind
from tests.harness.compare import assert_same


def agree(fn, tol=1):
    """`fn(tf)` succeeds in TensorFlow, and gives the same in tfbind."""
    assert_same(fn(tfbind), fn(tensorflow), tol)


def noise(*shape, seed=0, low=-2.0, high=2.0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(np.float32)


def with_gradient(tf, fn, x):
    """fn(x), and the gradient of a weighted sum of it."""
    x = tf.convert_to_tensor(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = fn(x)
        flat = tf.reshape(y, [-1])
        total = tf.reduce_sum(flat * tf.cos(tf.cast(tf.range(tf.size(flat)), flat.dtype)))
    return y, tape.gradient(total, x)


def traced(fn, *arrays):
    """fn(*arrays) in a tfbind function that does not know the batch size."""
    specs = [tfbind.TensorSpec([None, *a.shape[1:]] if a.ndim else [], a.dtype) for a in arrays]
    return tfbind.function(fn, input_signature=specs)(*arrays)


def public(module):
    """Each public class or function of a module once, by its own name."""
    found = [
        getattr(module, name) for name in module.__all__ if name not in ("get", "serialize", "deserialize")
    ]
    return {item.__name__ for item in found}


def find(tf, namespace, name):
    """The object, or None. Some names are in `keras` but not in `tensorflow.keras`."""
    packages = [tf.keras, keras] if tf is tensorflow else [tf.keras]
    return next(
        filter(None, (getattr(getattr(package, namespace), name, None) for package in packages)), None
    )


def different_signatures(namespace):
    """The names whose parameters are not Keras's, or that Keras lacks."""

    def parameters(item):
        found = inspect.signature(item.__init__ if inspect.isclass(item) else item).parameters.values()
        return [(p.name, p.default) for p in found]

    ours = getattr(tfbind.keras, namespace)
    return {
        name
        for name in ours.__all__
        if not (theirs := find(tensorflow, namespace, name))
        or parameters(getattr(ours, name)) != parameters(theirs)
    }
