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


@functools.lru_cache(maxsize=len(RECORDS))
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


@pytest.mark.parametrize("name", RECORDS)
def test_eager(name):
    check_eagerly(RECORDS[name])


@pytest.mark.parametrize(
    "name", [name for name, record in RECORDS.items() if record.graph and not record.raises]
)
def test_session(name):
    record = RECORDS[name]
    theirs = expected(record)
    if record.seed is not None:  # a graph seeds its ops in another way than eager mode
        theirs = evaluate_in_session(tensorflow, record, len(theirs) - 1, static=True)
    assert_same(evaluate_in_session(tfbind, record, len(theirs) - 1), theirs, record.tol)


@pytest.mark.parametrize(
    "name", [name for name, record in RECORDS.items() if record.graph and not record.raises]
)
def test_function(name):
    record = RECORDS[name]
    theirs = expected(record)
    if record.seed is not None:
        theirs = evaluate_in_function(tensorflow, record, len(theirs) - 1)
    assert_same(evaluate_in_function(tfbind, record, len(theirs) - 1), theirs, record.tol)
