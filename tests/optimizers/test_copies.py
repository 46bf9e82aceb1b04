"""Variables and their optimizer keep their pairing through pickle and deepcopy."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tests.stored.optimizers import OPTIMIZERS, step, trained

COPIES = {"deepcopy": copy.deepcopy, "pickle": lambda value: pickle.loads(pickle.dumps(value))}
each_copy = pytest.mark.parametrize("copied", COPIES.values(), ids=COPIES)
each_optimizer = pytest.mark.parametrize("kind", OPTIMIZERS)


@each_copy
@each_optimizer
@pytest.mark.parametrize("order", [1, -1])
def test_together(kind, copied, order):
    weights, optimizer = trained(kind)
    other_weights, other = copied(copied((weights, optimizer)[::order]))[::order]
    assert step(other_weights[::-1], other)[::-1] == step(weights[::-1], optimizer)[::-1]
    assert step(other_weights, other) == step(weights, optimizer)


@each_copy
@each_optimizer
def test_apart(kind, copied):
    weights, optimizer = trained(kind)
    other_weights, other = copied(weights), copied(optimizer)
    assert step(other_weights[::-1], other) == step(weights[::-1], optimizer)


@pytest.mark.parametrize("copied", [*COPIES.values(), copy.copy])
@each_optimizer
def test_a_copy_of_the_optimizer_goes_on_with_the_same_variables(kind, copied):
    weights, optimizer = trained(kind)
    assert step(weights, copied(optimizer)) == step(*trained(kind))


@each_copy
def test_exclusions_hold_before_the_optimizer_is_built(copied):
    weights, optimizer = [tf.Variable(1.0), tf.Variable(1.0)], tf.optimizers.SGD(1.0, weight_decay=0.5)
    optimizer.exclude_from_weight_decay(weights[1:])
    for variables, other in [copied((weights, optimizer)), (weights, copied(optimizer))]:
        other.apply([tf.zeros([])] * 2, variables)
        assert list(map(float, variables)) == [0.5, 1.0]


@pytest.mark.parametrize("copied", [*COPIES.values(), copy.copy])
def test_a_copy_of_a_variable_is_another_variable(copied):
    weights, optimizer = trained("adamw")
    other = copied(weights[0]).assign(7.0)
    with tf.GradientTape():
        assert float(weights[0] * 0 + 1.0 * other) == 7
    with pytest.raises(ValueError, match="built for other variables"):
        step([other], optimizer)


@each_copy
def test_an_original_does_not_take_the_slots_of_its_copy(copied):
    weights, optimizer = trained("v1")
    other_weights, other = copied((weights, optimizer))
    step(weights, other)
    assert float(other.get_slot(other_weights[0], "m")) == float(optimizer.get_slot(weights[0], "m"))


@each_copy
def test_a_layer_goes_on_with_the_optimizer_that_was_copied_with_it(copied):
    def step(layer, optimizer):
        optimizer.apply_gradients([(tf.fill(x.shape, 3.0), x) for x in layer.weights])
        return layer.bias.numpy()

    pair = tf.keras.layers.Dense(1), tf.optimizers.SGD(0.1, 0.9)
    pair[0].build((None, 1))
    step(*pair)
    assert step(*copied(pair)) == step(*pair) == pytest.approx(-0.87)


@each_copy
def test_a_module_a_moving_average_and_a_checkpoint(copied, tmp_path):
    layer, optimizer = tf.Module(), tf.compat.v1.train.MomentumOptimizer(0.1, 0.9)
    layer.kernel, layer.bias = tf.Variable([1.0]), tf.Variable([0.0])
    average = tf.train.ExponentialMovingAverage(0.5)
    optimizer.apply_gradients([(tf.fill(x.shape, 3.0), x) for x in layer.variables])
    average.apply(layer.variables)
    layer, optimizer, average = copied((layer, optimizer, average))
    np.testing.assert_allclose(average.average(layer.bias), [-0.3], rtol=1e-6)
    path = tf.train.Checkpoint(layer=layer, optimizer=optimizer).write(str(tmp_path / "copied"))
    assert sum("OPTIMIZER_SLOT" in name for name, _ in tf.train.list_variables(path)) == 2


def test_in_another_process(tmp_path):
    pairs = [trained(kind) for kind in OPTIMIZERS]
    (tmp_path / "pairs").write_bytes(pickle.dumps(pairs))
    code = """
        import pickle, sys
        from tests.stored.optimizers import step
        print([step(*pair) for pair in pickle.load(open(sys.argv[1], "rb"))])
    """
    done = run_python(code, tmp_path / "pairs", cwd=Path(__file__).parents[2])
    assert done.stdout.strip() == str([step(*pair) for pair in pairs])


@each_optimizer
@pytest.mark.parametrize("again", [False, True])
def test_a_pickle_of_format_1(kind, again):
    pair = pickle.loads((Path(__file__).parents[1] / "stored/format_1/optimizers.pickle").read_bytes())[kind]
    assert step(*(copy.deepcopy(pair) if again else pair)) == pytest.approx(step(*trained(kind)))
