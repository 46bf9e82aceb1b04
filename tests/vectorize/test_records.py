"""Each batching rule against the loop, on the ops that the records and their gradients run.

RECORDS=math,nn in the environment checks every op of those files of records, and RECORDS=all of all.
"""

import collections
import functools
import os
import re

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tests.harness.record import Record, all_records
from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards import guard_for
from tfbind._runtime.state import recording_to
from tfbind._vectorize import effects, mapping  # noqa: F401
from tfbind._vectorize.table import RULES, Call, by_rule

CHOSEN = [name for name in os.environ.get("RECORDS", "").split(",") if name]
ROWS = 3
# The library infers wrong shapes for these from unknown sizes.
MISINFERRED = ("ExtractVolumePatches", "MatrixDiagV3", "MatrixSetDiagV2", "MatrixSetDiagV3")
PER_TYPE = 10**6 if CHOSEN else 3  # uses of an op type that differ in attrs or ranks
IN_TEST_MAPPING = (
    "^(TensorList|Random|Resource|Lookup|Assert|TruncatedNormal|Multinomial)|(If|Case|While|Call)$"
)
IMAGE = np.linspace(1, 2, 16).reshape(1, 4, 4, 1)
MORE = [
    Record("raw_ops.ApproximateEqual", x=IMAGE, y=IMAGE / 2),
    Record("raw_ops.Bucketize", input=IMAGE, boundaries=[0.8, 1.5]),
    Record("raw_ops.CheckNumerics", tensor=IMAGE, message=""),
    Record("raw_ops.CheckNumericsV2", tensor=IMAGE, message=""),
    Record("raw_ops.DeepCopy", x=IMAGE, grad=0),
    Record("raw_ops.Mod", x=IMAGE, y=IMAGE[0] / 3, grad=0),
    Record("raw_ops.PopulationCount", x=np.arange(5)),
    Record("raw_ops.Snapshot", input=IMAGE, grad=0),
]


class Spy:
    """A recorder that keeps the ops that have a rule, with their inputs."""

    def __init__(self):
        self.uses = collections.defaultdict(dict)

    def _record(self, plan, inputs, outputs, rule=None):
        plain = all(x.dtype._numpy is not None for x in (*inputs, *outputs))
        if plan.type in RULES and plain and not (effects.is_effect(plan) or effects.is_random(plan)):
            kind = str(plan.attrs), *((x.ndim, 0 in x.shape, CHOSEN and str(x.shape)) for x in inputs)
            self.uses[plan.type].setdefault(str(kind), (plan, list(inputs)))

    def _variable_read(self, variable):
        pass

    def _watches(self, tensor):
        return False


def floats(values):
    return [x for x in tf.nest.flatten(values) if isinstance(x, tf.Tensor) and x.dtype._differentiable]


@functools.cache
def uses():
    spy = Spy()
    for record in (*all_records([] if CHOSEN == ["all"] else CHOSEN).values(), *MORE):
        if record.raises or not record.inputs or record.seed is not None:
            continue
        inputs = [*map(tf.constant, record.inputs)]
        with recording_to((spy,)), tf.GradientTape() as tape:
            tape.watch(floats(inputs))
            results = floats(record.call(tf, inputs))
            if record.grad and results:
                tape.gradient(results, floats(inputs))
    return spy.uses


def other_rows(plan, inputs, at):
    """Rows for an input that differ, in ways that keep it valid: scaled, or else in reverse order."""
    x = inputs[at]
    if x.dtype.is_floating or x.dtype.is_complex:
        return [x * tf.cast(factor, x.dtype) for factor in (1.0, 0.5, 0.75)]
    is_data = plan.args[at].name in ("indices", "segment_ids", "labels", "input", "x", "y", "condition")
    return [x, x[::-1] if x.ndim and is_data else x, x]


def cases(plan, inputs):
    """Each input stacked alone, and all that may be: (which are, each row's inputs, the loop's results)."""
    places = [at for at in RULES[plan.type].varying or range(len(inputs)) if at < len(inputs)]
    for chosen in dict.fromkeys([tuple(places), *((at,) for at in places[:5])]):
        columns = [
            other_rows(plan, inputs, at) if at in chosen else [x] * ROWS for at, x in enumerate(inputs)
        ]
        try:
            expected = [np.stack(parts) for parts in zip(*(flat(plan, row) for row in zip(*columns)))]
        except (tf.errors.OpError, ValueError):  # the changed rows are invalid, or give other shapes
            continue
        stacked = [at in chosen for at in range(len(inputs))]
        yield (
            stacked,
            [tf.stack(rows) if varies else rows[0] for rows, varies in zip(columns, stacked)],
            expected,
        )


def flat(plan, inputs):
    return [
        x.numpy() if x.dtype != tf.string else np.array(x.numpy(), object)
        for x in tf.nest.flatten((guard_for(plan.op) or execute)(plan, inputs, None))
    ]


def compare(plan, outputs, varying, expected):
    for at, (x, varies, rows) in enumerate(zip(outputs, varying, expected)):
        if not (plan.type.startswith("FusedBatchNorm") and at > 2):  # those are the kernel's scratch space
            if not varies and plan.type in ("Svd", "SelfAdjointEigV2", "Eig"):
                continue  # left unwritten
            assert_same(x if varies else tf.stack([x] * ROWS), rows, 4, f"{plan.type}{plan.attrs}")


def traced(plan, tensors, stacked):
    """The rule in a graph, where the sizes of the stacked inputs are unknown. None if it declines."""
    if plan.type in MISINFERRED:
        return None
    varying = []

    def function(*unknown):
        rest = iter(unknown)
        inputs = [next(rest) if varies else x for x, varies in zip(tensors, stacked)]
        found = by_rule(Call(plan, inputs, stacked, tf.shape(unknown[0])[0], None))
        varying[:] = found[1] if found else ()
        return found and list(found[0])

    given = [x for x, varies in zip(tensors, stacked) if varies]
    outputs = tf.function(
        function,
        [tf.TensorSpec([None] * x.ndim, x.dtype) for x in given],
        autograph=False,
    )(*given)
    return outputs and (outputs, varying)


@pytest.mark.parametrize("op_type", sorted(RULES))
def test_rule(op_type):
    found, covered = list(uses().get(op_type, {}).values()), 0
    if not found:
        assert CHOSEN or re.search(IN_TEST_MAPPING, op_type), "no record runs this op"
        return
    for plan, inputs in found[:: max(1, len(found) // PER_TYPE)]:
        for stacked, tensors, expected in cases(plan, inputs):
            if eager := by_rule(Call(plan, tensors, stacked, ROWS, None)):
                compare(plan, *eager, expected)
                if (CHOSEN or not covered) and (in_graph := traced(plan, tensors, stacked)):
                    compare(plan, *in_graph, expected)
                covered += 1
    assert covered, "the rule declines every use"
