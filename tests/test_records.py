"""Every record against TensorFlow. RECORDS=math,nn in the environment runs only those files of records."""

import functools
import os

import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same, error_name
from tests.harness.derivatives import check_finite_differences, evaluate, reference
from tests.harness.functions import evaluate_in_function
from tests.harness.record import all_records
from tests.harness.sessions import evaluate_in_session

RECORDS = all_records([name for name in os.environ.get("RECORDS", "").split(",") if name])


@functools.lru_cache(maxsize=1)
def expected(record):
    """TensorFlow's eager result and gradients, which every mode is compared with."""
    return reference(tensorflow, record)


def check_eagerly(record):
    def inputs(tf):
        return [tf.constant(array) for array in record.inputs]

    if record.raises:
        error = error_name(record.call, tensorflow, inputs(tensorflow))
        assert error is not None, "TensorFlow raises nothing"
        assert error_name(record.call, tfbind, inputs(tfbind)) == error
        return
    theirs = expected(record)
    ours = evaluate(tfbind, record, inputs(tfbind), len(theirs) - 1)
    assert_same(ours, theirs, record.tol)
    if record.finite and len(ours) > 1:
        check_finite_differences(tfbind, record, ours)


def check_in_graph(record, evaluate_in, **static):
    theirs = expected(record)
    if record.seed is not None:  # a graph seeds its ops in another way than eager mode
        theirs = evaluate_in(tensorflow, record, len(theirs) - 1, **static)
    assert_same(evaluate_in(tfbind, record, len(theirs) - 1), theirs, record.tol)


MODES = {
    "eager": check_eagerly,
    "session": lambda record: check_in_graph(record, evaluate_in_session, static=True),
    "function": lambda record: check_in_graph(record, evaluate_in_function),
}
CASES = [
    (name, mode)
    for name, record in RECORDS.items()
    for mode in (MODES if record.graph and not record.raises else ["eager"])
]


@pytest.mark.parametrize("name, mode", CASES)
def test_record(name, mode):
    MODES[mode](RECORDS[name])
