"""Every record against TensorFlow. RECORDS=math,nn in the environment runs only those files of records."""

import os

import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same, error_name
from tests.harness.derivatives import check_finite_differences, evaluate, reference
from tests.harness.record import all_records

RECORDS = all_records([name for name in os.environ.get("RECORDS", "").split(",") if name])


def check_eagerly(record):
    def inputs(tf):
        return [tf.constant(array) for array in record.inputs]

    if record.raises:
        expected = error_name(record.call, tensorflow, inputs(tensorflow))
        assert expected is not None, "TensorFlow raises nothing"
        assert error_name(record.call, tfbind, inputs(tfbind)) == expected
        return
    theirs = reference(tensorflow, record)
    ours = evaluate(tfbind, record, inputs(tfbind), len(theirs) - 1)
    assert_same(ours, theirs, record.tol)
    if record.finite and len(ours) > 1:
        check_finite_differences(tfbind, record, ours)


@pytest.mark.parametrize("name", RECORDS)
def test_eager(name):
    check_eagerly(RECORDS[name])
