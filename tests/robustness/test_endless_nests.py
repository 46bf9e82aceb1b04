"""Nests that no walk would finish are refused, and large ones that end are not."""

import pytest

import tfbind as tf
from tests.harness.processes import run_python


def test_every_route_refuses_them_quickly_under_a_memory_cap():
    done = run_python(
        f"import runpy; runpy.run_path({__file__.replace('test_endless', 'endless')!r}, run_name='__main__')"
    )
    assert done.stdout + done.stderr == ""


def nested(leaf, depth):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


def test_the_limit_on_depth():
    assert tf.nest.map_structure(max, nested(1, 254), nested(2, 254)) == nested(2, 254)
    with pytest.raises(ValueError, match="more than 254 deep"):
        tf.nest.flatten(nested(1, 255))
    shared = nested(1, 200)  # first met where it is shallow enough
    with pytest.raises(ValueError, match="more than 254 deep"):
        tf.nest.flatten([shared, nested(shared, 60)])


def test_a_walk_that_starts_again_keeps_each_leaf_once():
    structure = [0, {"a": 1, "b": nested(2, 40)}, [[3]] * 2]
    assert tf.nest.flatten(structure) == [0, 1, 2, 3, 3]
    assert tf.nest.pack_sequence_as(structure, [0, 1, 2, 3, 3]) == structure
    tensors = tf.nest.map_structure(tf.constant, structure)
    result = tf.function(lambda x: x, autograph=False)(tensors)
    assert tf.nest.map_structure(int, result) == structure
