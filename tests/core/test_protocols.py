"""Tensors and variables under Python's protocols."""

import fractions
import hashlib
import io
import operator
from unittest import mock

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tfbind._native import bases

ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor".split()
MIRRORED = {**{name: f"r{name}" for name in ARITHMETIC}, "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


@pytest.mark.parametrize(("name", "mirror"), [*MIRRORED.items(), ("eq", "eq"), ("ne", "ne")])
def test_an_unknown_operand_has_its_turn(name, mirror):
    other = type("Other", (), {f"__{mirror}__": lambda self, x: "mine"})()

    def check(x):
        assert getattr(operator, f"__{name}__")(x, other) == "mine"
        assert getattr(x, f"__{mirror}__")(object()) is NotImplemented

    for value in ([[1.0]], [[1]], [[True]]):
        check(tf.constant(value)), check(tf.Variable(value))
        tf.function(check, autograph=False)(tf.constant(value))


def test_without_a_taker_python_decides():
    x = tf.ones(2)
    with pytest.raises(TypeError, match="unsupported operand"):
        x - object()
    assert (x == object(), x != object(), x == mock.ANY) == (False, True, True)


@pytest.mark.parametrize("function", [operator.sub, operator.truediv, operator.lt, operator.eq])
def test_a_bad_operand_of_a_known_kind_keeps_its_error(function):
    with pytest.raises(ValueError, match="not rectangular"):
        function(tf.ones(2), [[1], [1, 2]])
    with pytest.raises(TypeError, match="cannot become a tensor of dtype float32"):
        function(tf.ones(2), "text")
    with pytest.raises(TypeError, match="A shape becomes an int32"):
        function(tf.ones(2), tf.TensorShape([1, 2]))


def test_what_may_be_equal_is_not_called_unequal():
    for other in (fractions.Fraction(1), tf.sparse.from_dense([1.0])):
        with pytest.raises(ValueError, match="cannot become a tensor"):
            operator.eq(tf.ones(1), other)


@pytest.mark.parametrize("code", "?bBhHiIlLefdFD")
def test_a_buffer_is_as_numpys(code):
    for shape in [(), (3,), (2, 1, 3), (2, 0)]:
        array = np.arange(np.prod(shape, dtype=int)).astype(code).reshape(shape)
        tensor = tf.constant(array)
        ours, theirs = memoryview(tensor), memoryview(array)
        for field in ("format", "shape", "itemsize", "nbytes", "c_contiguous"):
            assert getattr(ours, field) == getattr(theirs, field)
        assert ours.readonly and ours.tobytes() == array.tobytes()
        assert hashlib.sha1(tensor).digest() == hashlib.sha1(array).digest()
        found = np.asarray(tensor)
        assert found.dtype.type is array.dtype.type and not found.flags.writeable
        assert_same(found, array)


def test_a_buffer_shares_keeps_and_protects_the_memory():
    variable = tf.Variable(tf.range(1000))
    view = memoryview(variable.value())
    assert np.shares_memory(np.asarray(view), np.asarray(variable))
    variable.assign_add(variable)
    assert view.tolist() == list(range(1000))
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(b"1234").readinto(tf.zeros(1))
    assert np.array(variable.value()).flags.writeable


def test_dtypes_without_a_buffer_still_become_arrays():
    for tensor in (tf.constant([b"a\0"]), tf.ones(2, tf.bfloat16), tf.constant(b"a")):
        with pytest.raises(BufferError, match="dtype"):
            memoryview(tensor)
        found = np.asarray(tensor)
        assert found.dtype == tensor.dtype.as_numpy_dtype and np.array_equal(found, tensor.numpy())


def test_is_tensor():
    dataset, like = tf.data.Dataset.range(2), type("Like", (), {"is_tensor_like": True})()
    sparse, slices = tf.sparse.from_dense([1]), tf.IndexedSlices(tf.ones(1), tf.constant([0]))
    assert all(map(tf.is_tensor, (tf.ones(1), tf.Variable(1), sparse, slices, like)))
    others = (
        dataset,
        iter(dataset),
        iter(dataset).get_next_as_optional(),
        tf.TensorArray(tf.int32, 1),
        np.ones(1),
    )
    assert not any(map(tf.is_tensor, others))


def test_floats_round_to_digits():
    x = tf.constant([1.26, -1250, 3e38])
    assert_same([round(x, 1), round(x[:2], -2)], [np.float32([1.3, -1250, 3e38]), np.float32([0, -1200])])
    assert_same([round(x, 50), round(x, -50)], [x, np.zeros(3, "f")])


def test_the_probe_of_buffers_knows_a_class_without_them(monkeypatch):
    assert bases._offers_buffers()
    for unable in (None, object):
        monkeypatch.setattr(bases, "_buffer_class", unable)
        assert not bases._offers_buffers.__wrapped__()


def test_whole_numbers_round_to_themselves():
    assert_same([round(tf.constant(3), 1), round(tf.constant(True))], [np.int32(3), np.True_])
    with pytest.raises(ValueError, match="ndigits"):
        round(tf.constant(35), -1)


def test_a_tensor_is_asserted_equal_to_itself_but_not_to_another_nan():
    x = tf.constant([np.nan])
    tf.debugging.assert_equal(x, x)
    with pytest.raises(tf.errors.InvalidArgumentError, match="x == y did not hold"):
        tf.debugging.assert_equal(x, tf.constant([np.nan]))
