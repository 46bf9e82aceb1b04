"""Nothing escapes the records, and the checks on them can fail."""

import csv
import dataclasses
import enum
import functools
import inspect
import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same
from tests.harness.derivatives import check_finite_differences, evaluate, noting_rules, reference
from tests.harness.processes import ROOT, run_python
from tests.harness.record import Record, all_records
from tests.records.exemptions import NOT_A_DERIVATIVE, TESTED_ELSEWHERE, WITHOUT_RECORD
from tfbind._dispatch import opdef
from tfbind.autodiff._registry import RULES, load_rules

TESTS = Path(__file__).parent
NAMESPACES = ["", *"math linalg nn random signal image strings bitwise sparse ragged io debugging".split()]
NAMESPACES += ["audio", "quantization", "sets"]
RECORDS = all_records()


def find(tf, dotted):
    """The object of this name, or None."""
    return functools.reduce(
        lambda owner, name: getattr(owner, name, None), filter(None, dotted.split(".")), tf
    )


def public(namespace):
    module = find(tfbind, namespace)
    names = [name for name in getattr(module, "__all__", dir(module)) if not name.startswith("_")]
    return {f"{namespace}.{name}".lstrip("."): getattr(module, name) for name in names}


def functions(namespace):
    return {
        name: found
        for name, found in public(namespace).items()
        if callable(found) and not inspect.isclass(found) and name != "install"  # which is ours alone
    }


@pytest.fixture(scope="module")
def rules_by_record():
    """The rules that each record's gradients run. Second order reaches the rules of gradient ops."""
    used = set()
    found = {}
    with noting_rules(used):
        for name, record in RECORDS.items():
            if not record.raises:
                evaluate_as_far_as_possible(record)
                found[name] = set(used)
                used.clear()
    return found


def evaluate_as_far_as_possible(record):
    try:
        evaluate(tfbind, record, [tfbind.constant(array) for array in record.inputs], record.grad)
    except (LookupError, NotImplementedError):  # test_records.py decides whether TensorFlow goes further
        pass


def test_every_rule_has_a_record(rules_by_record):
    reached, rules = set().union(*rules_by_record.values()), set(tfbind.autodiff.registered_gradients())
    rules = {name for name in rules if opdef.find(name)}  # other tests register rules under made-up names
    missing = sorted(rules - reached - set(WITHOUT_RECORD))
    assert not missing, " ".join(missing)
    assert sorted(set(WITHOUT_RECORD) & reached) == [], "these exemptions are not needed"


def test_records_without_finite_differences_are_exempted(rules_by_record):
    unexplained = [
        name
        for name, rules in rules_by_record.items()
        if not RECORDS[name].finite and NOT_A_DERIVATIVE.keys().isdisjoint([*rules, *RECORDS[name].names])
    ]
    assert not unexplained, " ".join(unexplained)


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_every_function_has_a_record(namespace):
    names = [name for record in RECORDS.values() for name in record.names]
    names += " ".join(TESTED_ELSEWHERE.values()).split()
    covered = [find(tfbind, name) for name in set(names)]
    missing = [name for name, found in functions(namespace).items() if not any(found is c for c in covered)]
    assert not missing, " ".join(missing)


@pytest.mark.parametrize("file", TESTED_ELSEWHERE)
def test_functions_without_a_record_are_in_their_test_file(file):
    words = set(re.findall(r"\w+", (TESTS / file).read_text()))
    assert [name for name in TESTED_ELSEWHERE[file].split() if name.split(".")[-1] not in words] == []


def test_a_wrong_rule_is_caught_twice(monkeypatch):
    record = Record("math.sin", np.array([0.3, -1.2, 2.0]))
    theirs = reference(tensorflow, record)

    def ours():
        return evaluate(tfbind, record, [tfbind.constant(record.inputs[0])], 2)

    assert_same(ours(), theirs)
    check_finite_differences(tfbind, record, ours())

    load_rules()
    right = RULES["Sin"]
    slightly_off = lambda op, grad: grad * tfbind.cos(op.inputs[0]) * 1.001
    ignoring_upstream = lambda op, grad: tfbind.cos(op.inputs[0])

    def first_order_only(op, grad):
        [x] = op.inputs
        return grad * (x + tfbind.stop_gradient(tfbind.cos(x) - x))

    for wrong in (slightly_off, ignoring_upstream, first_order_only):
        monkeypatch.setitem(RULES, "Sin", dataclasses.replace(right, function=wrong, inputs=True))
        with pytest.raises(AssertionError):
            assert_same(ours(), theirs)
        with pytest.raises(AssertionError, match="slope"):
            check_finite_differences(tfbind, record, ours())


def test_at_least_300_of_tensorflows_rules():
    from tensorflow.python.framework.ops import _gradient_registry as registry

    theirs = {name for name in registry.list() if registry.lookup(name) is not None}
    assert len(theirs & set(tfbind.autodiff.registered_gradients())) >= 300


def comparable(default):
    """A default as a value that is the same in both libraries."""
    if isinstance(default, enum.Enum) or type(default).__name__ == "DType":
        return default.name
    if callable(default) and default is not inspect.Parameter.empty:
        return "a function"
    if type(default) is object or type(default).__module__.startswith(("tensorflow", "tfbind")):
        return "a marker"
    return repr(default) if default != default else list(default) if isinstance(default, tuple) else default


def parameters(function):
    found = inspect.signature(function).parameters.values()
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return [p.kind.name if p.kind in variadic else (p.name, comparable(p.default)) for p in found]


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_signatures_are_tensorflows(namespace):
    different = []
    for name, ours in functions(namespace).items():
        theirs = find(tensorflow, name)
        if theirs is None:
            different.append(f"{name} is not in TensorFlow")
        elif parameters(ours) != parameters(theirs):
            different.append(f"{name}: {parameters(ours)} but TensorFlow has {parameters(theirs)}")
    assert not different, "\n".join(different)


@pytest.mark.parametrize("area", ["ops", "graph", "training", "files", "distribute"])
def test_every_name_in_demand_exists(area):
    with open(TESTS / "data/api_demand.tsv") as file:
        names = [row["name"] for row in csv.DictReader(file, delimiter="\t") if row["area"] == area]
    assert names
    absent = [name for name in names if name != "newaxis" and find(tfbind, name) is None]
    assert [name for name in absent if find(tfbind.compat.v1, name) is None or find(tensorflow, name)] == []


def test_the_list_of_missing_names_is_current():
    """In a new process, since TensorFlow's namespaces change as its parts are imported."""
    code = "from tools.generate_missing_names import missing; print(*missing())"
    found, listed = run_python(code, cwd=ROOT, block=False).stdout, (ROOT / "tfbind/_missing.txt").read_text()
    assert listed.split() == found.split(), "run tools/generate_missing_names.py"
