import numpy as np
import pytest

from tests.graph.both import errors, run, same_in_graph
from tests.harness.compare import assert_matches

OPTIMIZERS = {
    "descent": lambda train: train.GradientDescentOptimizer(0.1, use_locking=True),
    "momentum": lambda train: train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
    "adam": lambda train: train.AdamOptimizer(0.1),
    "adagrad": lambda train: train.AdagradOptimizer(0.1),
    "rmsprop": lambda train: train.RMSPropOptimizer(0.1, momentum=0.5),
    "centered": lambda train: train.RMSPropOptimizer(0.1, centered=True),
    "adadelta": lambda train: train.AdadeltaOptimizer(1.0),
    "ftrl": lambda train: train.FtrlOptimizer(0.1, -0.5, 0.1, 0.1, 0.1, beta=0.2),
    "proximal": lambda train: train.ProximalGradientDescentOptimizer(0.1, 0.1, 0.2),
    "proximal_adagrad": lambda train: train.ProximalAdagradOptimizer(0.1, 0.2, 0.1, 0.2),
}
every_optimizer = pytest.mark.parametrize("kind", OPTIMIZERS)


def problem(tf, **options):
    """A loss with a dense gradient for one variable, and a sparse one with a repeated row for the other."""
    w = tf.Variable([1.0, -2.0], name="w", **options)
    table = tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], name="table", **options)
    return [w, table], lambda: tf.reduce_sum(tf.sin(tf.gather(table, [0, 2, 0]) * w))


@pytest.mark.parametrize("resource", [True, False])
@every_optimizer
@same_in_graph
def test_in_a_session(tf, kind, resource):
    variables, loss = problem(tf, use_resource=resource)
    optimizer = OPTIMIZERS[kind](tf.train)
    step = optimizer.minimize(loss(), tf.train.get_or_create_global_step())
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(3):
            step.run()
        state = session.run({variable.name: variable for variable in tf.global_variables()})
    slots = {name: optimizer.get_slot(variables[0], name).name for name in optimizer.get_slot_names()}
    return state, slots, [variable.name for variable in optimizer.variables()], step.name


@every_optimizer
def test_eagerly(kind):
    def body(library):
        variables, loss = problem(library)
        optimizer, step = OPTIMIZERS[kind](library.compat.v1.train), library.Variable(0, trainable=False)
        for _ in range(2):
            optimizer.minimize(loss, step)
        library.function(lambda: optimizer.minimize(loss, step, variables) and None, autograph=False)()
        return variables, step

    assert_matches(body)


@same_in_graph
def test_changed_gradients_constraints_and_a_subclass(tf):
    class Signs(tf.train.Optimizer):
        def _create_slots(self, var_list):
            for variable in var_list:
                self._zeros_slot(variable, "last", self._name)

        def _resource_apply_dense(self, grad, var):
            return tf.group(var.assign_sub(tf.sign(grad)), self.get_slot(var, "last").assign(grad))

    w = tf.Variable([3.0, -0.5], constraint=lambda value: tf.minimum(value, 1.0))
    unused, optimizer = tf.Variable(0.0), Signs(False, "Signs")
    pairs = optimizer.compute_gradients(tf.reduce_sum(w * w), gate_gradients=optimizer.GATE_GRAPH)
    step = optimizer.apply_gradients([(grad if grad is None else grad / 4, v) for grad, v in pairs])
    with tf.control_dependencies([step]):
        after = [w.read_value(), optimizer.get_slot(w, "last").read_value()]
    return run(tf, after), errors(
        lambda: optimizer.minimize(w * w, var_list=[unused]),
        lambda: optimizer.minimize(w * w, var_list=[]),
        lambda: (tf.train.create_global_step(), tf.train.create_global_step()),
    )


@same_in_graph
def test_decays(tf):
    step, train = tf.placeholder(tf.int64, []), tf.train
    rates = [
        train.exponential_decay(0.1, step, 10, 0.5, staircase=True),
        train.natural_exp_decay(0.1, step, 10, 0.5),
        train.inverse_time_decay(0.1, step, 10, 0.5),
        train.polynomial_decay(0.1, step, 10, 0.01, 2.0, cycle=True),
        train.cosine_decay(0.1, step, 20, 0.1),
        train.cosine_decay_restarts(0.1, step, 10),
        train.piecewise_constant(step, [5, 15], [1.0, 0.5, 0.1]),
    ]
    with tf.Session() as session:
        return [session.run(rates, {step: at}) for at in (0, 5, 17)]


@pytest.mark.parametrize(
    "reduction", ["NONE", "SUM", "MEAN", "SUM_OVER_BATCH_SIZE", "SUM_BY_NONZERO_WEIGHTS"]
)
@same_in_graph
def test_losses(tf, reduction):
    labels, x = np.float32([[0, 1], [1, 0], [0, 1]]), tf.constant([[0.2, 0.7], [0.9, 0.4], [0.6, 0.1]])
    weights, losses, how = (
        np.float32([[2], [0], [1]]),
        tf.losses,
        {"reduction": getattr(tf.losses.Reduction, reduction)},
    )
    plain = (losses.absolute_difference, losses.mean_squared_error, losses.hinge_loss, losses.log_loss)
    found = [loss(labels, x, weights, **how) for loss in plain] + [
        losses.huber_loss(labels, x, delta=0.5, **how),
        losses.cosine_distance(labels, x, 1, weights, **how),
        losses.sigmoid_cross_entropy(labels, x, weights, 0.1, **how),
        losses.softmax_cross_entropy(labels, x, weights[:, 0], 0.1, **how),
        losses.sparse_softmax_cross_entropy([[1], [0], [1]], x, weights, **how),
    ]
    total = [] if reduction == "NONE" else [losses.get_total_loss()]
    refused = errors(lambda: losses.log_loss(labels, x, [1.0, 2.0]), lambda: losses.log_loss(labels[:2], x))
    return run(tf, [found, tf.gradients(found, x), total]), refused
