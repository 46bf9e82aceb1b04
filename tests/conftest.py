import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow is the reference, and must use the same kernels whichever CPU this is and whatever loads first.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

# Tests run in two fixed halves of about equal length, each in file order, so that every run is the same.
FIRST_HALF = (
    "test_records.py",
    "test_coverage.py",
    "array",
    "autodiff",
    "core",
    "image",
    "io",
    "keras",
    "linalg",
    "math",
    "native",
    "nn",
    "random",
    "raw",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        area = item.path.relative_to(Path(__file__).parent).parts[0]
        item.add_marker(pytest.mark.xdist_group("ops" if area in FIRST_HALF else "programs"))


def pytest_collection_finish():
    """Spare every collection of garbage the millions of objects of TensorFlow and of the tests themselves."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="module")
def no_state_from_other_files():
    for library in filter(None, map(sys.modules.get, ("tfbind", "tensorflow"))):
        library.random.set_seed(None)
    if tensorflow := sys.modules.get("tensorflow"):
        # Its map_fn leaves this set when the mapped function raises.
        tensorflow.compat.v1.get_variable_scope()._caching_device = None
