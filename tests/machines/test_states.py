"""The examples and a slice of every area, in each state that a user's machine may put a process in."""

import re

import pytest

from tests.harness.processes import ROOT, run_python

THREADS = "tf.config.threading.set_intra_op_parallelism_threads({0}); tf.config.threading.set_inter_op_parallelism_threads({0})"
SPLIT = "tf.config.set_logical_device_configuration(tf.config.list_physical_devices()[0], [tf.config.LogicalDeviceConfiguration()] * 2)"
STATES = {  # what runs before tfbind is imported, and after
    "oneDNN unset": ("del os.environ['TF_ENABLE_ONEDNN_OPTS']", ""),
    "oneDNN 0": ("os.environ['TF_ENABLE_ONEDNN_OPTS'] = '0'", ""),
    "oneDNN 1": ("os.environ['TF_ENABLE_ONEDNN_OPTS'] = '1'", ""),
    "tensorflow first": ("os.environ['TF_ENABLE_ONEDNN_OPTS'] = '1'; import tensorflow", ""),
    "one thread": ("", THREADS.format(1)),
    "16 threads": ("", THREADS.format(16)),
    "two devices": ("", SPLIT),
    "no shortcuts": ("os.environ['TFBIND_SHORTCUTS'] = '0'", ""),
}
PROGRAM = """
import os, runpy, sys
{}
import tfbind as tf
{}
root = sys.argv[1]
open("text", "w").write("a text. " * 200)
for name, *sys.argv[1:] in [
    ["digits"], ["tour"], ["raw_c_api"], ["traced_training"],
    ["differential_equation", "--steps=20"],
    ["char_model", "text", "--epochs=1", "--units=8", "--window=8", "--length=8"],
]:
    runpy.run_path(f"{{root}}/examples/{{name}}.py", run_name="__main__")
del sys.argv[1:]
smoke = runpy.run_path(f"{{root}}/tools/smoke.py")
assert not smoke["main"]([area for area in smoke["AREAS"] if area != "modules"])
runpy.run_path(f"{{root}}/examples/session_classifier.py", run_name="__main__")  # last: it ends eager mode
"""


@pytest.mark.parametrize("state", STATES)
def test_the_examples_and_every_area_work(state, tmp_path):
    output = run_python(PROGRAM.format(*STATES[state]), ROOT, cwd=tmp_path, block=False, timeout=300).stdout
    assert [float(found) >= 96 for found in re.findall(r"test accuracy: ([\d.]+)%", output)] == [True, True]
    assert ": passed\n" in output
