import pickle

import pytest
import tensorflow

from tfbind import errors
from tfbind._native.errors import from_code

NAMES = [name for name in dir(tensorflow.errors) if not name.startswith("_")]
CODED = [cls.__name__ for cls in tensorflow.errors.OpError.__subclasses__() if cls.__name__ in NAMES]


def describe(error):
    fields = ("message", "node_def", "op", "error_code", "experimental_payloads", "args")
    return repr(error), str(error), [getattr(error, field) for field in fields]


def test_names_and_codes_match():
    assert sorted(errors.__all__) == NAMES
    for name in filter(str.isupper, NAMES):
        assert getattr(errors, name) == getattr(tensorflow.errors, name)
    assert issubclass(errors.OperatorNotAllowedInGraphError, TypeError)


@pytest.mark.parametrize("name", CODED)
@pytest.mark.parametrize("extra", [(), ({"key": b"value"},)])
def test_errors_match(name, extra):
    ours = getattr(errors, name)(None, None, "why", *extra)
    assert describe(ours) == describe(getattr(tensorflow.errors, name)(None, None, "why", *extra))
    assert describe(pickle.loads(pickle.dumps(ours))) == describe(ours)
    assert isinstance(ours, errors.OpError)
    assert type(ours).__module__ == "tfbind.errors"
    assert type(from_code(ours.error_code, "why")) is type(ours)


def test_pickle_leaves_the_operation_behind():
    copy = pickle.loads(pickle.dumps(errors.OpError(None, lambda: None, "why", errors.ABORTED)))
    assert describe(copy) == describe(tensorflow.errors.OpError(None, None, "why", errors.ABORTED))


def test_unlisted_code_keeps_its_message():
    error = from_code(99, "why")
    assert (type(error), error.message) == (errors.UnknownError, "why")
