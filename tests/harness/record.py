"""A record is one call, which the tests make with tfbind and with TensorFlow."""

import functools
import importlib
import pkgutil
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Plain:
    """An argument that is passed on as it is: an array that stays an array."""

    value: Any


@dataclass
class Const:
    """An array that becomes a constant: never a placeholder, and never differentiated."""

    value: Any


@dataclass
class Lib:
    """An argument that each library makes for itself, as in `Lib(lambda tf: tf.TensorShape([2]))`."""

    make: Any


class Record:
    """`Record("math.add", x, y)` calls `tf.math.add(x, y)`. Other keywords go to the function.

    NumPy arrays among the arguments, also in lists, are the inputs: tensors when eager and placeholders
    in graphs. Float and complex inputs are differentiated.

    fn       `fn(tf, *args, **kwargs)` is called instead. `name` still says what is covered, and may
             then hold several names with spaces between.
    raises   both libraries must raise the same type. Without it, both must succeed.
    grad     0 for values only, 1 for gradients, 2 for second order too, wherever TensorFlow has it.
    finite   False where the gradient is not the derivative; see tests/records/exemptions.py.
    tol      multiplies the tolerance.
    graph    "dynamic" traces with unknown sizes, "static" with known ones, and None is eager only.
    seed     for `random.set_seed` before the call.
    """

    def __init__(
        self,
        name,
        /,
        *args,
        fn=None,
        raises=False,
        grad=2,
        finite=True,
        tol=1,
        graph="dynamic",
        seed=None,
        kwargs=None,
        **more,
    ):
        self.names = name.split()
        self.args, self.kwargs = (
            args,
            {**(kwargs or {}), **more},
        )  # `kwargs` is for names that clash with ours
        self.fn = fn or (lambda tf, *a, **k: functools.reduce(getattr, name.split("."), tf)(*a, **k))
        self.raises, self.grad, self.finite, self.tol, self.graph, self.seed = (
            raises,
            grad,
            finite,
            tol,
            graph,
            seed,
        )
        self.inputs = []
        _substitute((self.args, self.kwargs), self.inputs.append, lambda wrapped: None)

    def call(self, tf, inputs):
        """The result in one library, with `inputs` in the places of the arrays."""
        remaining = iter(inputs)

        def unwrap(wrapped):
            if isinstance(wrapped, Lib):
                return wrapped.make(tf)
            return tf.constant(wrapped.value) if isinstance(wrapped, Const) else wrapped.value

        if self.seed is not None:
            tf.random.set_seed(self.seed)
        args, kwargs = _substitute((self.args, self.kwargs), lambda _: next(remaining), unwrap)
        return self.fn(tf, *args, **kwargs)


def _substitute(value, for_array, for_wrapped):
    if isinstance(value, np.ndarray):
        return for_array(value)
    if isinstance(value, (Plain, Const, Lib)):
        return for_wrapped(value)
    if type(value) in (list, tuple):
        return type(value)(_substitute(item, for_array, for_wrapped) for item in value)
    if type(value) is dict:
        return {key: _substitute(item, for_array, for_wrapped) for key, item in value.items()}
    return value


class Samples:
    """Seeded inputs for one file of records: `rand = Samples(__name__)`, then `rand(2, 3)`."""

    def __init__(self, name):
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))

    def __call__(self, *shape, low=-2.0, high=2.0, dtype=np.float64):
        """Uniform values. The default is float64, where finite differences are sharp."""
        values = self.rng.uniform(low, high, shape)
        if np.issubdtype(dtype, np.complexfloating):
            values = values + 1j * self.rng.uniform(low, high, shape)
        return np.asarray(values).astype(dtype)

    def ints(self, *shape, low=0, high=5, dtype=np.int32):
        return np.asarray(self.rng.integers(low, high, shape)).astype(dtype)

    def bools(self, *shape):
        return np.asarray(self.rng.random(shape) < 0.5)


def all_records(families=()):
    """{id: record} from the `RECORDS` of every module of tests/records, or of those named."""
    package = importlib.import_module("tests.records")
    found = {}
    for family in families or [module.name for module in pkgutil.iter_modules(package.__path__)]:
        for at, record in enumerate(
            getattr(importlib.import_module(f"tests.records.{family}"), "RECORDS", [])
        ):
            found[f"{family}-{at}-{record.names[0]}"] = record
    return found
