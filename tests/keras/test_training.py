"""Training gives what Keras gives on TensorFlow, with our stand-ins and without them."""

import pickle

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.keras.models import MODELS, TARGETS, X, assert_close, both, seeded

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture
def no_shortcuts():
    yield lambda: tf.config.set_shortcuts(False)
    tf.config.set_shortcuts(True)


def line(keras, optimizer="sgd", kind=None):
    model = (kind or keras.Sequential)([keras.Input((4,)), keras.layers.Dense(2)])
    model.compile(optimizer, "mse")
    return seeded(model)


@pytest.mark.parametrize("make", MODELS)
def test_fit_evaluate_and_predict(make):
    def run(keras):
        keras.utils.set_random_seed(0)
        model, x, y = make(keras)
        history = model.fit(x, y, batch_size=8, epochs=2, validation_split=0.2, verbose=0).history
        return history, model.get_weights(), model.evaluate(x, y, verbose=0), model.predict(x, 5, verbose=0)

    assert_close(*map(run, both()))


@pytest.mark.parametrize("options", [{}, {"shuffle": False}, {"shuffle": "batch"}, {"steps_per_epoch": 2}])
def test_batches_come_in_keras_own_order(options, no_shortcuts):
    def weights():
        tf.keras.utils.set_random_seed(0)
        model = line(tf.keras)
        model.fit(X, TARGETS, batch_size=5, epochs=3, sample_weight=X[:, 0] ** 2, verbose=0, **options)
        return model.get_weights()[0]

    quick = weights()
    no_shortcuts()
    assert (quick == weights()).all()


def test_a_train_function_of_the_users_gets_a_real_iterator():
    class Own(tf.keras.Sequential):
        def make_train_function(self, force=False):
            self.train_function = tf.function(lambda iterator: self.train_step(next(iterator)))

    own, usual = line(tf.keras, kind=Own), line(tf.keras)
    for model in own, usual:
        model.fit(X, TARGETS, verbose=0, shuffle=False)
    assert_close(own.get_weights(), usual.get_weights())


def change_late(optimizer, variables, step):
    if step == 20:
        optimizer.clipvalue = 0.01
    if step == 40:
        variables[0].constraint = tf.keras.constraints.NonNeg()
    if step == 42:
        variables[0].constraint, optimizer.l2_decay = None, 0.5
    if step == 62:
        optimizer.set_decay_multipliers(variables[1], l2=0)


@pytest.mark.parametrize("name", "SGD Adafactor Adam AdamW Ftrl Lamb Lion Nadam RMSprop".split())
@pytest.mark.parametrize("rate", [0.01, tf.optimizers.schedules.ExponentialDecay(0.01, 10, 0.5)], ids=type)
def test_repeated_updates_have_the_same_bits(name, rate, no_shortcuts):
    def trained():
        variables = [tf.keras.Variable(X[:3].astype("f")), tf.Variable([1.0, 2.0])]
        optimizer = getattr(tf.keras.optimizers, name)(rate)
        for step in range(66):
            change_late(optimizer, variables, step)
            optimizer.apply([tf.sin(x) for x in variables], variables)
        return [x.numpy().tobytes() for x in (*variables, *optimizer.variables)]

    quick = trained()
    no_shortcuts()
    assert quick == trained()


def test_a_repeated_update_is_one_call(monkeypatch):
    variable, optimizer, steps = tf.keras.Variable([1.0]), tf.keras.optimizers.Adam(), []
    theirs = type(optimizer)._backend_update_step
    monkeypatch.setattr(type(optimizer), "_backend_update_step", lambda *args: steps.append(theirs(*args)))
    for _ in range(40):
        optimizer.apply([tf.ones([1])], [variable])
    assert len(steps) < 20 and int(optimizer.iterations) == 40


def test_a_variable_of_keras_in_tapes_functions_and_other_optimizers():
    @tf.function
    def step(x):
        x.assign(x + 1)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(x)
            y = x * x
        return tape.gradient(y, x)

    variable = tf.keras.Variable(1.0)
    assert [float(x) for x in (step(variable), step(variable), variable)] == [4, 6, 3]
    variable, average = tf.keras.Variable([1.0]), tf.train.ExponentialMovingAverage(0.5)
    average.apply([variable])
    tf.compat.v1.train.GradientDescentOptimizer(1.0).minimize(lambda: variable * 2.0, var_list=[variable])
    average.apply([variable])
    with tf.GradientTape() as tape:
        y = variable * variable
    assert (average.average(variable).numpy(), tape.jacobian(y, variable).numpy()) == (0, -2)


def test_control_flow_in_call_is_converted():
    class Flips(tf.keras.layers.Layer):
        def call(self, x):
            if tf.reduce_sum(x) < 0:
                x = -x
            return x

    model = tf.keras.Sequential([tf.keras.Input((1,)), Flips()])
    assert model.predict(np.array([[-1.0], [2.0]]), 1, verbose=0).tolist() == [[1], [2]]


def test_attention_is_fused_without_a_change():
    def losses(tf):
        x, keras = tf.keras.Input((64, 32)), tf.keras
        model = seeded(keras.Model(x, keras.layers.MultiHeadAttention(4, 16)(x, x)))
        model.compile(keras.optimizers.SGD(1e-3), "mse")
        data = np.random.default_rng(0).normal(0, 0.3, (8, 64, 32)).astype("f")
        return [model.train_on_batch(data, data) for _ in range(7)], model.get_weights()

    assert_close(losses(tf), losses(tensorflow))


def test_a_model_whose_call_is_a_traced_method():
    class Doubler(tf.keras.Model):
        @tf.function(input_signature=[tf.TensorSpec([None, 1])])
        def call(self, inputs):
            return inputs * 2

    assert Doubler()(np.ones([1, 1])).numpy().tolist() == [[2]]


@pytest.mark.parametrize("name", ["Adam", "SGD"])
@pytest.mark.parametrize("with_variables", [False, True])
def test_a_copy_of_a_keras_optimizer_keeps_its_slots(name, with_variables):
    def step(weights, optimizer, order=1):
        optimizer.apply_gradients(list(zip([tf.constant(1.0), tf.constant(-3.0)], weights))[::order])
        return [float(x) for x in weights]

    def trained():
        weights = [tf.Variable(0.0), tf.Variable(0.0)]
        optimizer = getattr(tf.keras.optimizers, name)(0.1, **{"momentum": 0.9} if name == "SGD" else {})
        optimizer.apply_gradients(zip([tf.constant(5.0), tf.constant(7.0)], weights))
        return weights, optimizer

    weights, optimizer = trained()
    if with_variables:
        weights, optimizer = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps((weights, optimizer)))))
    else:
        optimizer = pickle.loads(pickle.dumps(optimizer))
    with pytest.raises(ValueError, match="all the variables"):
        step(weights[:1], optimizer)
    assert step(weights, optimizer, -1) == step(*trained())
