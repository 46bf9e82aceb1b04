import pytest

import tfbind
from tests.harness.compare import assert_matches

USES = {
    "normal": lambda g: [g.normal([2, 3]), g.normal([], 1.0, 2.0, "float64")],
    "truncated_normal": lambda g: g.truncated_normal([5], stddev=0.1),
    "uniform": lambda g: [g.uniform([3]), g.uniform([3], -1, 4), g.uniform([3], 2, 90, "int32")],
    "full range": lambda g: [g.uniform_full_int([2]), g.uniform([2], None, None, "int32")],
    "one bound": lambda g: g.uniform([2], dtype="int32"),
    "binomial": lambda g: g.binomial([3, 2], [10.0, 50.0], [0.2, 0.7]),
    "make_seeds": lambda g: g.make_seeds(3),
    "split": lambda g: [[child.state, child.normal([2])] for child in g.split(2)],
    "skip": lambda g: [g.skip(5), g.key, g.algorithm],
    "reset": lambda g: g.reset([1, 2**63 + 1, 3]),
    "reset to a wrong size": lambda g: g.reset([1, 2]),
    "reset_from_seed": lambda g: g.reset_from_seed(2**65),
    "reset_from_key_counter": lambda g: g.reset_from_key_counter(4, [5, 6]),
    "copy": lambda g: type(g)(copy_from=g).normal([2]),
    "from_state": lambda g: type(g).from_state([1, 2, 3], "philox").normal([2]),
    "from_key_counter": lambda g: type(g).from_key_counter(9, [2**63 + 1, 4], "philox").state,
    "threefry state": lambda g: type(g).from_seed(3, "threefry").state,
    "threefry draw": lambda g: type(g).from_seed(3, "threefry").normal([2]),
    "auto_select": lambda g: type(g).from_seed(3, "auto_select").normal([2]),
}


@pytest.mark.parametrize("use", USES)
def test_numbers_and_state_are_tensorflows(use):
    def run(tf):
        generator = tf.random.Generator.from_seed(1234)
        return USES[use](generator), generator.state

    assert_matches(run)


def test_nondeterministic_generators_differ():
    first, second = (tfbind.random.Generator.from_non_deterministic_state() for _ in range(2))
    assert first.state.numpy().tolist() != second.state.numpy().tolist()


def test_the_global_generator_stays_until_it_is_replaced():
    original, other = tfbind.random.get_global_generator(), tfbind.random.Generator.from_seed(1)
    assert tfbind.random.get_global_generator() is original
    tfbind.random.set_global_generator(other)
    assert tfbind.random.get_global_generator() is other
    tfbind.random.set_global_generator(original)


def test_a_generator_of_a_strategy_has_tensorflows_stream_for_a_replica():
    def run(tf):
        strategy = tf.distribute.OneDeviceStrategy("/cpu:0")
        with strategy.scope():
            generator = tf.random.Generator.from_seed(1)
        return strategy.run(lambda: generator.normal([3])), generator.state

    assert_matches(run)
