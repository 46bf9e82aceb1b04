"""Lists that C reads give what Python's reading of them gives."""

import itertools

import numpy as np
import pytest

import tfbind as tf
from tfbind._values import host

LEAVES = [True, 1, -1, 2**31, -(2**31), 2**53 + 1, 2**63, 10**400, 0.1, 1e39, float("inf"), 1j]
LEAVES += ["é\0", b"x" * 40, "\ud800", np.float64(2), np.str_("a"), None, [1]]
DTYPES = [
    None,
    tf.bool,
    tf.uint8,
    tf.int32,
    tf.int64,
    tf.uint64,
    tf.half,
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
    values = [*LEAVES, *map(list, itertools.product(LEAVES, repeat=2))]
    for leaf in (1, 0.5, "a", True):
        values += [
            ([leaf, leaf], (leaf, leaf)),
            [[leaf], [leaf, leaf]],
            [[leaf], leaf],
            [[leaf], np.array([leaf])],
        ]
    cases = [(value, {keyword: dtype}) for value in values for dtype in DTYPES]
    quick = [outcome(value, **options) for value, options in cases]
    monkeypatch.setattr(host, "plain_numbers", lambda *_: (None, False))
    monkeypatch.setattr(host, "from_plain_strings", lambda *_: None)
    for found, (value, options) in zip(quick, cases):
        assert found == outcome(value, **options), (value, options)


def test_strings_come_back_whole():
    words = [["", "é\0"], [b"\xff" * 100, "x" * 23]]
    expected = [[b"", b"\xc3\xa9\0"], [b"\xff" * 100, b"x" * 23]]
    assert tf.constant(words).numpy().tolist() == expected
    assert tf.constant(np.array(words, object).T).numpy().T.tolist() == expected
    assert tf.constant([[], []], tf.string).numpy().shape == (2, 0)
