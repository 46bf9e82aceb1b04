import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_matches
from tfbind._dispatch import opdef


@pytest.fixture(autouse=True)
def unseeded_afterwards():
    yield
    tfbind.random.set_seed(None)
    tensorflow.random.set_seed(None)


def draws(tf, seed=None):
    return [
        tf.random.normal([2], seed=seed),
        tf.random.uniform([2], seed=seed),
        tf.random.uniform([2], -1.0, 3.0, seed=seed),
        tf.random.truncated_normal([2], stddev=0.1, seed=seed),
        tf.random.uniform([2], 0, 99, tf.int32, seed=seed),
        tf.random.uniform([2], maxval=5, seed=seed),
        tf.random.categorical([[0.0, 1.0, 0.5]], 8, seed=seed),
        tf.random.shuffle([1, 2, 3, 4, 5, 6], seed=seed),
        tf.random.normal([2], seed=seed),
    ]


@pytest.mark.parametrize("seeds", [(0, None), (0, 0), (None, 4), (-5, 2**40), (2**40, None)])
def test_set_seed_restarts_every_stream(seeds):
    def run(tf):
        results = []
        for _ in range(2):
            tf.random.set_seed(seeds[0])
            results += draws(tf, seeds[1]) + draws(tf, seeds[1])
        return results

    assert_matches(run)


def test_unseeded_draws_differ():
    tfbind.random.set_seed(None)
    assert tfbind.random.normal([4]).numpy().tolist() != tfbind.random.normal([4]).numpy().tolist()


def test_a_global_seed_makes_no_kernel_per_call():
    tfbind.random.set_seed(1)
    stateful = [opdef.find(name) for name in ("RandomUniform", "RandomStandardNormal", "Multinomial")]
    before = [set(op.plans) for op in stateful]
    draws(tfbind)
    assert [set(op.plans) - {()} for op in stateful] == [keys - {()} for keys in before]


def test_a_seed_must_be_an_integer():
    with pytest.raises(TypeError, match="seed"):
        tfbind.random.set_seed("1")


@pytest.mark.parametrize("seed", [None, 3])
def test_in_a_function(seed):
    def run(tf):
        tf.random.set_seed(8)
        traced = tf.function(lambda: draws(tf, seed), autograph=False)
        results = [traced(), traced()]
        tf.random.set_seed(8)
        return [*results, traced()]

    assert_matches(run)


@pytest.mark.parametrize("seed", [None, 3])
def test_in_a_graph(seed):
    def run(tf):
        with tf.Graph().as_default():
            tf.random.set_seed(8)
            fetches = draws(tf, seed)
            with tf.compat.v1.Session() as session:
                return [session.run(fetches), session.run(fetches)]

    assert_matches(run)
