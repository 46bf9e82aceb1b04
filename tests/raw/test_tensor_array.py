"""TensorArray against TensorFlow's, eagerly and in functions. Its gradients are in tests/records/lists.py."""

import numpy as np
import pytest

import tfbind
from tests.harness.compare import assert_matches

X = np.arange(6, dtype="float32").reshape(3, 2)


def array(tf, size=3, **options):
    return tf.TensorArray(tf.float32, size, **options)


def twice(items):
    return items.read(0), items.read(0)


def in_place(tf):
    items = array(tf, 2)
    items.write(0, 1.0), items.write(1, 2.0)
    return items.stack()


def closed(tf):
    items = array(tf).unstack(X)
    return items.close(), items.size()


def static_shapes(tf):
    items = array(tf).write(0, X)
    grown = array(tf, dynamic_size=True).write(0, X)
    found = [items.stack(), items.concat(), items.gather([0]), items.read(0), grown.stack()]
    return tf.constant(str([tensor.shape for tensor in found] + [items.element_shape]))


BOTH = {
    "write": lambda tf: array(tf).write(0, X).write(2, X + 1).stack(),
    "ints take the dtype": lambda tf: array(tf, 1).write(tf.constant(0), [1, 2]).stack(),
    "scalars": lambda tf: array(tf, element_shape=[]).unstack(X[:, 0]).write(1, 7.0).stack(),
    "unset": lambda tf: array(tf, element_shape=[2]).read(1),
    "grow": lambda tf: array(tf, 0, dynamic_size=True).write(2, X).size(),
    "tensor size": lambda tf: array(tf, tf.constant(2)).size(),
    "empty": lambda tf: array(tf, 0, element_shape=[2]).stack(),
    "gather": lambda tf: array(tf).unstack(X).gather([2, 2, 0]),
    "scatter": lambda tf: array(tf, 4).scatter([3, 0, 1], X).stack(),
    "ragged": lambda tf: array(tf, 2, infer_shape=False).write(0, X).write(1, X[:1]).concat(),
    "split": lambda tf: array(tf, 2, infer_shape=False).split(X, [1, 2]).read(1),
    "concat of one": lambda tf: array(tf, 1).write(0, X).concat(),
    "read twice": lambda tf: twice(array(tf).unstack(X)),
    "read twice, kept": lambda tf: twice(array(tf, clear_after_read=False).unstack(X)),
    "other shape": lambda tf: array(tf).write(0, X).write(1, X[0]),
    "not the element shape": lambda tf: array(tf, element_shape=[None]).write(0, X),
    "write past the end": lambda tf: array(tf).write(3, X).stack(),
    "read past the end": lambda tf: array(tf).unstack(X).read(3),
    "static shapes": static_shapes,
}
EAGER = {
    "in place": in_place,
    "close": closed,
    "empty, of no shape": lambda tf: array(tf, 0).stack(),
    "unset, of no shape": lambda tf: array(tf).read(0),
    "cleared elements stack as zeros": lambda tf: (lambda a: (a.read(0), a.stack()))(
        array(tf).scatter([0, 1, 2], X)
    ),
    "no size": lambda tf: array(tf, None),
    "negative read": lambda tf: array(tf).unstack(X).read(-1),
    "negative write": lambda tf: array(tf).write(-1, X),
    "other dtype": lambda tf: array(tf).write(0, tf.constant(1)),
    "too many rows": lambda tf: array(tf, 2).unstack(X),
    "fewer rows": lambda tf: array(tf, 5).unstack(X).size(),
    "wrong lengths": lambda tf: array(tf, 2).split(X, [1, 1]),
    "too many pieces": lambda tf: array(tf, 2).split(X, [1, 1, 1]),
    "concat of scalars": lambda tf: array(tf).unstack(X[:, 0]).concat(),
    "properties": lambda tf: (lambda a: (a.dtype, a.dynamic_size, a.handle))(array(tf, dynamic_size=True)),
}


@pytest.mark.parametrize("name", [*BOTH, *EAGER])
def test_eager(name):
    assert_matches({**BOTH, **EAGER}[name])


@pytest.mark.parametrize("name", BOTH)
def test_in_a_function(name):
    assert_matches(lambda tf: tf.function(lambda: BOTH[name](tf), autograph=False)())


def test_a_loop_and_its_gradient():
    def run(tf):
        def powers(x, count):
            def body(i, items):
                return i + 1, items.write(i, items.read(i - 1) * x)

            first = array(tf, 0, dynamic_size=True).write(0, x)
            return tf.while_loop(lambda i, _: i < count, body, (1, first))[1].stack()

        x = tf.Variable([1.5, -2.0])
        with tf.GradientTape() as tape:
            y = tf.function(powers, autograph=False)(x * 1, tf.constant(4))
        return y, tape.gradient(y, x)

    assert_matches(run)


def test_an_eager_array_goes_through_a_function():
    items = array(tfbind, 2).write(0, [1.0, 2.0])
    result = tfbind.function(lambda items: items.write(1, items.read(0) * 2), autograph=False)(items)
    assert result.stack().numpy().tolist() == [[1, 2], [2, 4]]


def test_repeated_indices_of_a_gather_add_their_gradients():
    x = tfbind.Variable(X)
    with tfbind.GradientTape() as tape:
        y = tfbind.TensorArray(tfbind.float32, flow=array(tfbind).unstack(x).flow).gather([2, 2, 0])
    assert tape.gradient(y, x).numpy().tolist() == [[1, 1], [0, 0], [2, 2]]
