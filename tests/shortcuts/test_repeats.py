"""Work that repeats becomes one native call. Nothing but the speed may show that."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tests.harness.derivatives import evaluate
from tests.harness.record import all_records
from tfbind._replay import recording, repeats
from tfbind._replay.repeats import REPEATS

STEPS = 2 * REPEATS


def train(optimizer, between=lambda step, optimizer: None):
    rng = np.random.default_rng(0)
    weights = table, w, b = [tf.Variable(rng.normal(size=shape)) for shape in [(9, 4), (4, 4), (4,)]]
    for step in range(STEPS + 8):
        with tf.GradientTape() as tape:
            x = tf.gather(table, rng.integers(9, size=(3, 2)))
            for _ in range(3):
                x = tf.tanh(x @ w + b) * (step + 1.0)
            loss = tf.reduce_mean(tf.reduce_max(x, axis=1)[1:] ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        between(step, optimizer)
    return [variable.numpy() for variable in weights + optimizer.variables]


def change_settings(step, optimizer):
    optimizer.learning_rate.assign(0.01 / (step + 1))
    if step == STEPS:
        optimizer.clipvalue = 1e-3


@pytest.mark.parametrize(
    "name", ["SGD", "Adam", "AdamW", "Adamax", "Nadam", "RMSprop", "Adagrad", "Adadelta", "Ftrl"]
)
def test_training_is_the_same_to_the_last_bit(name, calls):
    recorded = train(tf.optimizers.get(name), change_settings)
    assert len(calls) == (STEPS + 8 - REPEATS) + (STEPS + 1 - REPEATS)
    tf.config.set_shortcuts(False)
    assert_same(recorded, train(tf.optimizers.get(name), change_settings), tol=0)


@pytest.mark.parametrize("name", ["GradientDescent", "Adam", "Adagrad", "RMSProp"])
def test_v1_training_is_the_same_to_the_last_bit(name, calls):
    def run():
        rng, count = np.random.default_rng(0), tf.Variable(0)
        table, bias = tf.Variable(rng.normal(size=(5, 2))), tf.Variable(rng.normal(size=2))
        optimizer = getattr(tf.compat.v1.train, name + "Optimizer")(0.1)
        for _ in range(STEPS):
            rows = tf.IndexedSlices(*map(tf.constant, (rng.normal(size=(3, 2)), rng.integers(5, size=3))))
            assert optimizer.apply_gradients([(rows, table), (rng.normal(size=2), bias)], count) is None
        return [variable.numpy() for variable in (table, bias, count, *optimizer.variables())]

    recorded = run()
    assert len(calls) == STEPS - REPEATS
    tf.config.set_shortcuts(False)
    assert_same(recorded, run(), tol=0)


def test_a_schedule_and_clipping_are_recorded_to_the_last_bit(calls):
    def run():
        asked, rng = [], np.random.default_rng(0)
        table, bias = tf.Variable(rng.normal(size=(5, 2))), tf.Variable(rng.normal(size=2))
        optimizer = tf.optimizers.Adam(lambda: asked.append(0.1 / (1 + len(asked))) or asked[-1])
        for _ in range(STEPS):
            rows = tf.IndexedSlices(*map(tf.constant, (rng.normal(size=(3, 2)), rng.integers(5, size=3))))
            clipped, norm = tf.clip_by_global_norm([rows, tf.constant(rng.normal(size=2))], 1.5)
            optimizer.apply(clipped, [table, bias])
        return [table.numpy(), bias.numpy(), norm.numpy(), np.array(asked)]

    tf.config.set_shortcuts(False)
    expected = run()
    tf.config.set_shortcuts(True)
    assert_same(run(), expected, tol=0)
    assert len(calls) == 2 * (STEPS - REPEATS) and len(expected[-1]) == STEPS


def test_every_record_gives_the_same_gradients_in_a_recording(calls, monkeypatch):
    monkeypatch.setattr(repeats, "REPEATS", 1)
    records = [record for record in all_records().values() if record.grad and not record.raises][::3]
    for record in records:
        inputs = [tf.constant(array) for array in record.inputs]
        first, second = (evaluate(tf, record, inputs, 1)[1:] for _ in range(2))
        assert_same(second, first, record.tol, record.names[0])
    assert len(calls) > len(records) / 3


def test_an_axis_or_a_source_that_changes_late(calls):
    x, y = tf.Variable([[1.0, 5.0], [2.0, 3.0]]), tf.Variable(1.0)

    def gradient(axis, source=x):
        with tf.GradientTape() as tape:
            total = tf.reduce_sum(tf.reduce_max(x * y, axis))
        return tape.gradient(total, source).numpy().tolist()

    for _ in range(STEPS):
        assert gradient(0) == [[0, 1], [1, 0]]
    assert calls and gradient(1) == [[0, 1], [0, 1]] and gradient(0, y) == 7


def test_a_custom_gradient_and_a_constraint_run_every_time(calls):
    seen = []
    x = tf.Variable(1.0, constraint=lambda value: seen.append("constraint") or value)
    double = tf.custom_gradient(lambda value: (value * 2, lambda grad: seen.append("gradient") or grad * 2))
    optimizer = tf.optimizers.SGD()
    for _ in range(STEPS):
        with tf.GradientTape() as tape:
            loss = tf.sin(double(x * 3)) + 1
        optimizer.apply_gradients([(tape.gradient(loss, x), x)])
    assert seen == ["gradient", "constraint"] * STEPS and not calls


def test_a_recording_keeps_no_variable_alive(calls):
    optimizer = tf.optimizers.Adam()
    train(optimizer)
    handle = weakref.ref(optimizer._trainable_variables[0].handle)
    del optimizer
    gc.collect()
    assert calls and handle() is None


def test_a_tape_reads_a_variable_again_after_any_change():
    v = tf.Variable(1.0)
    changes = [
        lambda: v.assign(2.0),
        tf.function(lambda: v.assign_add(1.0)),
        lambda: tf.raw_ops.AssignSubVariableOp(resource=v.handle, value=4.0),
    ]
    with tf.GradientTape() as tape:
        values = [v * 1.0]
        for change in changes:
            change()
            values += [v * 1.0]
        total = tf.add_n(values) + v * v
    assert [float(value) for value in values] == [1, 2, 3, -1]
    assert float(tape.gradient(total, v)) == 4 - 2


@pytest.mark.parametrize("make", [tf.optimizers.Adam, tf.compat.v1.train.AdagradOptimizer])
def test_a_failed_update_leaves_what_it_would_op_by_op(make, calls):
    def run():
        variables = [tf.Variable([1.0]), tf.Variable([[1.0], [2.0]]), tf.Variable([3.0])]
        optimizer, messages = make(0.1), []
        for row in [1] * STEPS + [2, 1]:
            grads = [tf.ones(1), tf.IndexedSlices(tf.ones([1, 1]), tf.constant([row])), tf.ones(1)]
            try:
                optimizer.apply_gradients(zip(grads, variables))
            except tf.errors.InvalidArgumentError as error:
                messages.append(error.message)
        assert len(messages) == 1 and "2" in messages[0]
        return [variable.numpy() for variable in variables]

    recorded = run()
    assert calls
    tf.config.set_shortcuts(False)
    assert_same(recorded, run(), tol=0)


@pytest.mark.parametrize("make", [tf.optimizers.Adam, tf.compat.v1.train.AdamOptimizer])
def test_a_step_on_another_thread_does_not_get_into_a_recording(make, calls, monkeypatch):
    def run(intrude):
        variables, optimizer = [tf.Variable([1.0]), tf.Variable([2.0])], make(0.1)
        other = tf.Variable([5.0])
        if hasattr(optimizer, "build"):
            optimizer.build([*variables, other])

        def step_elsewhere():
            with ThreadPoolExecutor(1) as pool:
                pool.submit(optimizer.apply_gradients, [(tf.zeros(1), other)]).result()

        for step in range(STEPS):
            with monkeypatch.context() as patch:
                if step == REPEATS - (intrude is while_tracing):  # a step is traced after it has run
                    intrude(patch, step_elsewhere)
                optimizer.apply_gradients([(tf.constant([step + 1.0]), v) for v in variables])
        return [variable.numpy() for variable in variables]

    def while_tracing(patch, step_elsewhere):
        add_op, due = recording._RecordingGraph._add_op, [step_elsewhere]

        def adding(graph, plan, *args):
            if plan.type == "ResourceApplyAdam" and due:
                with tf.init_scope():
                    due.pop()()
            return add_op(graph, plan, *args)

        patch.setattr(recording._RecordingGraph, "_add_op", adding)

    recorded = run(while_tracing)
    assert calls
    tf.config.set_shortcuts(False)
    assert_same(recorded, run(lambda _, step_elsewhere: step_elsewhere()), tol=0)


def test_a_constant_gradient_is_new_memory_each_time(calls):
    x, found = tf.Variable([1.0, 2.0]), []
    for _ in range(STEPS):
        with tf.GradientTape() as tape:
            total = tf.reduce_sum(x)
        found.append(np.asarray(tape.gradient(total, x)))
    assert calls and not np.shares_memory(found[-1], found[-2])


@pytest.mark.parametrize("most", [None, 4])
def test_a_jacobian_that_repeats_is_one_call(most, calls):
    w, rng = tf.Variable(tf.random.normal([4, 3])), np.random.default_rng(0)

    def jacobians(x, unused):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = tf.nn.softmax(tf.tanh(x @ w) * x[:, :1])
        return *tape.jacobian(y, [x, w, unused], "zero", most), tape.batch_jacobian(y, x), tape.gradient(y, w)

    cases = [(tf.constant(rng.normal(size=(2, 4)), tf.float32), tf.Variable(tf.ones([n]))) for n in range(24)]
    found = [jacobians(*case) for case in cases]
    assert len(calls) >= 3 * 8
    tf.config.set_shortcuts(False)
    for results, case in zip(found, cases):
        for ours, expected in zip(results, jacobians(*case), strict=True):
            np.testing.assert_array_equal(ours, expected, strict=True)
