"""Results of either library as plain values, and their comparison."""

import numpy as np

_TOLERANCE = {
    "float64": 1e-9,
    "float32": 2e-5,
    "float16": 4e-3,
    "bfloat16": 3e-2,
    "complex128": 1e-9,
    "complex64": 2e-5,
}


def plain(value):
    """Tensors become arrays, and other objects of either library become built-in ones."""
    kind = type(value).__name__
    if kind in ("IndexedSlices", "IndexedSlicesValue"):
        dense = np.zeros(np.asarray(value.dense_shape), np.asarray(value.values).dtype)
        np.add.at(dense, np.asarray(value.indices), np.asarray(value.values))
        return {"sparse rows": dense}
    if kind in ("SparseTensor", "SparseTensorValue"):
        return {name: plain(getattr(value, name)) for name in ("indices", "values", "dense_shape")}
    if kind in ("TensorShape", "DType"):
        return repr(value)
    if hasattr(value, "numpy"):
        value = value.numpy()
    if isinstance(value, (bytes, np.generic)):
        return np.array(value, object if isinstance(value, bytes) else None)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "_fields"):
        return {key: plain(item) for key, item in zip(value._fields, value)}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def assert_same(ours, theirs, tol=1, where="result"):
    """Structure, dtypes, shapes and values agree."""
    ours, theirs = plain(ours), plain(theirs)
    assert type(ours) is type(theirs), f"{where}: {ours!r} but TensorFlow has {theirs!r}"
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), f"{where}: {list(ours)} but TensorFlow has {list(theirs)}"
        for key in ours:
            assert_same(ours[key], theirs[key], tol, f"{where}[{key!r}]")
    elif isinstance(ours, list):
        assert len(ours) == len(theirs), f"{where}: {len(ours)} items but TensorFlow has {len(theirs)}"
        for at, pair in enumerate(zip(ours, theirs)):
            assert_same(*pair, tol, f"{where}[{at}]")
    elif isinstance(ours, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
        if ours.dtype.name in _TOLERANCE:
            bound = _TOLERANCE[ours.dtype.name] * tol
            wide = complex if ours.dtype.kind == "c" else float
            np.testing.assert_allclose(
                ours.astype(wide), theirs.astype(wide), rtol=bound, atol=bound, err_msg=where
            )
        else:
            assert (
                ours.tobytes() == theirs.tobytes()
                if ours.dtype.kind == "V"
                else ours.tolist() == theirs.tolist()
            ), f"{where}: {ours!r} but TensorFlow has {theirs!r}"
    else:
        assert ours == theirs, f"{where}: {ours!r} but TensorFlow has {theirs!r}"


def error_name(function, *args):
    """The name of the type that the call raises, or None."""
    try:
        function(*args)
    except Exception as error:
        return type(error).__name__
    return None


def assert_matches(fn, *args, tol=1):
    """`fn(tf, *args)` gives the same result in both libraries, or raises the same type in both."""
    import tensorflow

    import tfbind

    try:
        theirs = fn(tensorflow, *args)
    except Exception as error:
        assert error_name(fn, tfbind, *args) == type(error).__name__, f"TensorFlow raises {error!r}"
    else:
        assert_same(fn(tfbind, *args), theirs, tol)
