"""Lists that C reads give what Python's reading of them gives."""

import itertools

import numpy as np
import pytest

import tfbind as tf
from tfbind._values import host

LEAVES = [True, 1, -1, 2**31, -(2**31), 2**53 + 1, 2**63, 10**400, 0.1, 1e39, float("inf"), 1j]
LEAVES += ["é\0", b"x" * 40, "\ud800", np.float64(2), np.str_("a"), None, [1]]
LEAVES += [np.float32(0.1), np.int32(-1), np.int64(2**40), np.bytes_(b"a"), -1.0, 300]
FIRSTS = [True, 1, 0.1, "a", np.float32(0.1), np.float64(2), np.int64(3)]
DTYPES = [
    None,
    tf.bool,
    tf.uint8,
    tf.int32,
    tf.int64,
    tf.uint64,
    tf.half,
    tf.bfloat16,
    tf.float32,
    tf.float64,
    tf.complex64,
    tf.string,
]


def outcome(value, **options):
    try:
        tensor = tf.convert_to_tensor(value, **options)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    return tensor.dtype, np.asarray(tensor).tolist()


@pytest.mark.parametrize("keyword", ["dtype", "dtype_hint"])
def test_both_readings_agree(monkeypatch, keyword):
    values = [*LEAVES, *map(list, itertools.product(FIRSTS, LEAVES))]
    for leaf in (1, 0.5, "a", True):
        values += [
            ([leaf, leaf], (leaf, leaf)),
            [[leaf], [leaf, leaf]],
            [[leaf], leaf],
            [[leaf], np.array([leaf])],
        ]
    values.append(range(-2, 3))
    cases = [(value, {keyword: dtype}) for value in values for dtype in DTYPES]
    quick = [outcome(value, **options) for value, options in cases]
    monkeypatch.setattr(host, "from_nested", lambda *_: None)
    for found, (value, options) in zip(quick, cases):
        assert found == outcome(value, **options), (value, options)


def test_strings_come_back_whole():
    words = [["", "é\0"], [b"\xff" * 100, "x" * 23]]
    expected = [[b"", b"\xc3\xa9\0"], [b"\xff" * 100, b"x" * 23]]
    assert tf.constant(words).numpy().tolist() == expected
    assert tf.constant(np.array(words, object).T).numpy().T.tolist() == expected
    assert tf.constant([[], []], tf.string).numpy().shape == (2, 0)


@pytest.mark.parametrize("kind", ["<U9", ">U9", "O"])
def test_arrays_of_text(kind):
    words = ["", "a\0b", "\u0100", "x\U00010000", "é" * 9, "z"]
    array = np.array(words, kind).reshape(2, 3)
    encoded = np.array([word.encode() for word in words]).reshape(2, 3)
    for view in (lambda a: a, lambda a: a.T, lambda a: a[:, ::2], lambda a: a[:0], lambda a: a[1, 1, ...]):
        for source in (array, encoded):
            assert np.asarray(tf.constant(view(source))).tolist() == view(encoded).tolist()
    with pytest.raises(UnicodeEncodeError):
        tf.constant(np.array(["a", "\ud800"], kind))
    with pytest.raises(ValueError, match="not NoneType"):
        tf.constant(np.array(["a", None], object))
