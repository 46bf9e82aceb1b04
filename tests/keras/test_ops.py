"""`keras.ops` gives Keras's results, on tensors and in models that cross to Keras and back."""

import pickle

import keras
import numpy as np
import pytest

import tfbind
from tests.harness.compare import assert_same
from tests.keras.reference import agree, noise

X, Y = noise(2, 3, 4, low=0.1), noise(2, 3, 4, seed=1, low=0.1)
WHOLE = np.arange(1, 25, dtype=np.int32).reshape(2, 3, 4)
UNARY = """exp log log1p sqrt sin cos tanh floor ceil square sign negative abs absolute stop_gradient
zeros_like ones_like""".split()
ACTIVATIONS = "elu gelu leaky_relu log_softmax relu selu sigmoid silu softmax softplus swish".split()
BINARY = """add subtract multiply divide power maximum minimum equal not_equal less less_equal greater
greater_equal""".split()
REDUCTIONS = "sum mean var std max min argmax argmin".split()


def everything(ops, x, y):
    return [
        *(getattr(ops, name)(x) for name in UNARY),
        *(getattr(ops, name)(x - 1) for name in ACTIVATIONS),
        *(getattr(ops, name)(x, y) for name in BINARY),
        *(getattr(ops, name)(x, axis=-1, keepdims=True) for name in REDUCTIONS),
        ops.matmul(x, ops.transpose(y, (0, 2, 1))),
        ops.clip(x, 0.5, 1.5),
        ops.where(x > y, x, 0.5),
        ops.cast(x, "int32"),
        ops.reshape(x, (-1, 12)),
        ops.squeeze(ops.expand_dims(x, 1), 1),
        ops.concatenate([x, y], axis=1),
        ops.stack([x, y], axis=-1),
    ]


CASES = {
    "floats": lambda ops: everything(ops, X, Y),
    "mixed": lambda ops: [getattr(ops, name)(WHOLE, other) for name in BINARY for other in (X, 2, 0.5)],
    "integers": lambda ops: [getattr(ops, name)(WHOLE) for name in [*REDUCTIONS, "sqrt", "square"]],
    "vectors": lambda ops: [ops.matmul(X, X[0, 0]), ops.matmul(X[0, :, 0], X), ops.max(X, 1, initial=1.5)],
    "making": lambda ops: [
        *(ops.zeros((2, 3)), ops.ones((2,), "int32"), ops.arange(4), ops.arange(1, 2, 0.25)),
        *(ops.convert_to_tensor([1, 2], "float32"), ops.convert_to_numpy(ops.expand_dims(X, (0, -1)))),
        *(ops.shape(X), ops.sum(X > 1)),
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_results_are_those_of_keras(case):
    agree(lambda tf: CASES[case](tf.keras.ops))


def test_a_model_of_ops_crosses_to_keras_and_back(tmp_path):
    inputs = [tfbind.keras.Input((3, 4)), tfbind.keras.Input((3, 4))]
    model = tfbind.keras.Model(inputs, everything(tfbind.keras.ops, *inputs))
    expected = everything(keras.ops, X, Y)
    model.save(tmp_path / "ours.keras")
    theirs = keras.models.load_model(tmp_path / "ours.keras")
    theirs.save(tmp_path / "theirs.keras")
    back = tfbind.keras.models.load_model(tmp_path / "theirs.keras")
    for each in (model, theirs, back, pickle.loads(pickle.dumps(model))):
        assert_same(list(each([X, Y])), expected)
