"""The tables of guards. A check passes over a name that its op lacks, so a misspelt one would do nothing."""

import pytest

from tfbind._dispatch import guards, opdef
from tfbind._dispatch.guards import building, checks

OPS = [proto.name for proto in opdef.all_definitions()]
LINES = [line for family in (*guards.FAMILIES, building) for line in family.CHECKS.items()]


@pytest.mark.parametrize("key, line", LINES, ids=[key.split()[0] for key, _ in LINES])
def test_a_line_names_what_exists(key, line):
    known = set()
    for name in key.split():
        found = [opdef.get(op) for op in OPS if guards.is_named(op, name)]
        assert found, name
        known.update(part for op in found for part in (*op.attrs, *(arg.name for arg in op.inputs)))
    for check in line:
        assert {
            name.removesuffix("_dims").removesuffix("_rank") for name in check.names if name not in known
        } <= known


def test_hot_ops_have_no_guard():
    hot = "AddV2 Mul MatMul Sum Reshape Cast ReadVariableOp AssignAddVariableOp Fill StridedSlice ConcatV2 Conv2D"
    assert not [name for name in hot.split() if guards.guard_for(opdef.get(name))]


@pytest.mark.parametrize(
    "dims, axes, expected",
    [
        ((2, 2), "n n", True),
        ((2, 3), "n n", False),
        ((None, 3), "n n", True),
        ((2,), "_ _", False),
        ((4, 1, 1), "4 ...", True),
        ((), "_ ...", False),
        ((3,), "4", False),
    ],
)
def test_shape_patterns(dims, axes, expected):
    assert checks._matches(dims, axes.split(), {}) is expected
