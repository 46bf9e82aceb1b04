import itertools
import pickle

import pytest
import tensorflow

from tfbind._runtime.device_spec import DeviceSpec

NAMES = [
    None, "", "//", "cpu", "GPU:0", "Gpu:1", "/cpu:0", "/cpu:*", "tpu:0", "/device:cpu:0", "/device:foo:1",
    "/device:XLA_CPU:*", "/job:a", "/job:a/job:b", "/task:3", "/job:w/replica:1/task:2/device:GPU:3",
]  # fmt: skip
MALFORMED = ["foo", "XLA_CPU:0", "/device:CPU", "/task:*", "cpu:x", "cpu:", "cpu:0:1", "cpu:0/gpu:0"]


def describe(spec):
    return repr(spec), spec.to_string(), spec.job, spec.replica, spec.task, spec.device_index


@pytest.mark.parametrize("name", NAMES)
def test_parsing_matches(name):
    ours, theirs = DeviceSpec.from_string(name), tensorflow.DeviceSpec.from_string(name)
    assert describe(ours) == describe(theirs)
    change = {"job": None, "task": "5", "device_type": "gpu"}
    assert describe(ours.replace(**change)) == describe(theirs.replace(**change))
    assert describe(ours.parse_from_string("/task:1")) == describe(theirs.parse_from_string("/task:1"))
    assert len({ours, DeviceSpec.from_string(ours.to_string()), pickle.loads(pickle.dumps(ours))}) == 1


@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_names_are_refused(name):
    with pytest.raises(ValueError):
        tensorflow.DeviceSpec.from_string(name)
    with pytest.raises(ValueError, match="Malformed device name") as caught:
        DeviceSpec.from_string(name)
    assert name in str(caught.value)


def test_merging_and_equality_match():
    for names in itertools.product(NAMES, repeat=2):
        a, b = map(DeviceSpec.from_string, names)
        x, y = map(tensorflow.DeviceSpec.from_string, names)
        assert describe(a.make_merged_spec(b)) == describe(x.make_merged_spec(y))
        assert (a == b) == (x == y)
