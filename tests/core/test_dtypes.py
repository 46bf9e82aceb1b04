import copy
import pickle

import ml_dtypes
import numpy as np
import pytest
import tensorflow

from tfbind._values import dtypes

ATTRIBUTES = [
    "name", "as_datatype_enum", "base_dtype", "real_dtype", "is_floating", "is_integer", "is_complex",
    "is_bool", "is_unsigned", "is_quantized", "is_numeric", "is_numpy_compatible", "size", "_is_ref_dtype",
    "_as_ref", "min", "max",
]  # fmt: skip


def outcome(call, *args):
    try:
        return repr(call(*args))
    except (TypeError, ValueError) as error:
        return type(error)


def reference_dtypes():
    return [tensorflow.as_dtype(e) for e in range(200) if outcome(tensorflow.as_dtype, e) is not TypeError]


@pytest.mark.parametrize("theirs", reference_dtypes(), ids=lambda dtype: dtype.name)
def test_attributes_match(theirs):
    ours = dtypes.DType(theirs.as_datatype_enum)
    for name in ATTRIBUTES:
        assert outcome(getattr, ours, name) == outcome(getattr, theirs, name), name
    for convert in (str, repr, int, hash):
        assert convert(ours) == convert(theirs)
    if theirs.is_numpy_compatible:
        assert outcome(getattr, ours, "limits") == outcome(getattr, theirs, "limits")
        assert np.dtype(ours.as_numpy_dtype) == np.dtype(theirs.as_numpy_dtype) == ours._numpy
        assert dtypes.for_numpy(ours._numpy) is ours.base_dtype
    else:
        assert ours._numpy is None
    for other in (1, 101, 3, 120):
        assert ours.is_compatible_with(other) == theirs.is_compatible_with(other)


@pytest.mark.parametrize(
    "value",
    [
        "float", "double", "half", "half_ref", "int32", "string", "qint8", "int", "f4", "", None, 1, 0, 99,
        [], float, bool, object, int, str, np.str_, np.bytes_, np.object_, np.longlong, np.uintc,
        np.dtype("U3"), np.dtype("S2"), np.dtype(">f4"), np.dtype("M8[s]"), np.zeros(2), np.float32(7),
        ml_dtypes.bfloat16, np.dtype([("qint8", "i1")]),
    ],
    ids=repr,
)  # fmt: skip
def test_conversion_and_equality_match(value):
    assert outcome(dtypes.as_dtype, value) == outcome(tensorflow.as_dtype, value)
    assert (dtypes.float32 == value) == (tensorflow.float32 == value)
    assert (dtypes.string != value) == (tensorflow.string != value)


def test_constants_match():
    for namespace in (tensorflow.dtypes, tensorflow.dtypes.experimental):
        for name, value in vars(namespace).items():
            if isinstance(value, tensorflow.DType):
                assert getattr(dtypes, name).name == value.name
    assert {d.name for d in dtypes.QUANTIZED_DTYPES} == {d.name for d in tensorflow.dtypes.QUANTIZED_DTYPES}


def test_copies_are_the_singleton():
    for dtype in dtypes.BY_ENUM.values():
        assert pickle.loads(pickle.dumps(dtype)) is copy.deepcopy(dtype) is dtypes.DType(dtype) is dtype


def test_unknown_enum_is_refused():
    with pytest.raises(TypeError, match="99"):
        dtypes.DType(99)
