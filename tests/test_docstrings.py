"""The most used names describe their arguments, and every example in a docstring runs."""

import csv
import doctest
import functools
import inspect
import re

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import ROOT, run_python


def most_used(count):
    """Functions and classes of our own. Keras has its own reference."""
    with open(ROOT / "tests/data/api_demand.tsv") as file:
        names = [row["name"] for row in csv.DictReader(file, delimiter="\t") if "keras" not in row["name"]]
    found = {}
    for name in names:
        value = functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), tf)
        if (inspect.isroutine(value) or inspect.isclass(value)) and str(value.__module__).startswith(
            "tfbind"
        ):
            found[name] = value
        if len(found) == count:
            return found


MOST_USED = most_used(100)


@pytest.mark.parametrize("name", MOST_USED)
def test_each_argument_is_described(name):
    text = inspect.getdoc(MOST_USED[name]).partition("Args:")[2].partition("Example:")[0]
    described = re.findall(r"\w+", " ".join(re.findall(r"^    ([\w*, ]+):", text, re.MULTILINE)))
    assert sorted(described) == sorted(inspect.signature(MOST_USED[name]).parameters)


@pytest.mark.parametrize("name", MOST_USED)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(MOST_USED[name].__doc__, {"tf": tf, "np": np}, name, "", 0)
    try:
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    finally:
        tf.random.set_seed(None)
    assert attempted and not failed


def test_the_reference_is_built_from_them(tmp_path):
    run_python(f"from tools.build_reference import main; main({str(tmp_path)!r}, 'tfbind.nn')", cwd=ROOT)
    assert "The shape of the random mask" in (tmp_path / "tfbind/nn.html").read_text()
