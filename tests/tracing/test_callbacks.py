"""Python that a graph calls: its errors, its tapes and its threads."""

import weakref

import pytest

import tfbind as tf
from tests.harness.processes import run_python


@pytest.mark.parametrize("base", [Exception, BaseException])
@pytest.mark.parametrize("code", [0, 11, "AccessDenied"])
def test_another_librarys_error_code_is_no_status(base, code):
    def fail():
        raise type("ServiceError", (base,), {"error_code": code})("try again")

    def call():
        return tf.py_function(fail, [], tf.int32)

    for run in [tf.function(call)] + [call] * (base is Exception):
        with pytest.raises(tf.errors.UnknownError, match="try again"):
            run()


class Counting:
    """Multiplies by the number of its call, and knows how many of its calls are still taped."""

    def __init__(self):
        self.calls, self.taped = 0, weakref.WeakSet()

    def __call__(self, x):
        return tf.reshape(tf.py_function(self.scaled, [x], tf.float32), x.shape)

    def scaled(self, x):
        self.calls += 1
        factor = float(self.calls)

        def slope(grad):
            return grad * factor

        self.taped.add(slope)
        return tf.custom_gradient(lambda x: (x * factor, slope))(x)


def test_a_long_loop_keeps_every_tape_for_its_gradient_and_no_longer():
    python = Counting()

    @tf.function
    def run(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            total = 0.0
            for _ in tf.range(300):
                total += python(x)
        return total, tape.gradient(total, x)

    for done in range(1, 5):
        total, slope = run(tf.constant(1.0))
        assert float(total) == float(slope) and python.calls == 300 * done
    assert len(python.taped) <= 2 * 300 + 1


@pytest.mark.parametrize("persistent", [False, True])
def test_many_calls_under_one_tape_are_not_made_again(persistent):
    python, x = Counting(), tf.constant(1.0)
    traced = tf.function(python)
    with tf.GradientTape(persistent) as tape:
        tape.watch(x)
        total = sum(traced(x) for _ in range(300))
    for _ in range(1 + persistent):
        assert float(tape.gradient(total, x)) == float(total)
    assert python.calls == 300


def test_calls_without_a_gradient_leave_no_tapes_behind():
    python, x = Counting(), tf.constant(1.0)
    traced = tf.function(python)
    with tf.GradientTape() as tape:
        tape.watch(x)
        traced(x)
    for _ in range(50):
        traced(x)
    assert len(python.taped) <= 10  # the runtime's threads may still hold the latest few


def test_a_jacobian_and_a_session_use_the_one_call():
    python = Counting()

    def jacobian():
        x = tf.ones([2])
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = python(x)
        return tape.jacobian(y, x)

    assert tf.function(jacobian)().numpy().tolist() == [[1, 0], [0, 1]]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        assert session.run(jacobian()).tolist() == [[2, 0], [0, 2]]


def test_callbacks_are_answered_when_no_thread_can_be_started():
    run_python("""
        import threading
        import tfbind as tf

        double = tf.function(lambda x: tf.py_function(lambda x: 2 * x, [x], tf.int32))
        double.get_concrete_function(tf.TensorSpec([], tf.int32))
        start = threading.Thread.start

        def refusing(thread):
            if thread.name == "tfbind-callbacks":
                raise RuntimeError("can't start new thread")
            start(thread)

        threading.Thread.start = refusing
        assert [int(double(tf.constant(x))) for x in range(3)] == [0, 2, 4]
    """)


def test_the_kernel_waits_for_python_where_its_callback_cannot_be_kept():
    run_python("""
        import tfbind as tf
        from tfbind._tracing import callbacks

        assert callbacks._knows_closures()
        callbacks._knows_closures = lambda: False
        endings, answer = set(), callbacks._Server._answer
        callbacks._Server._answer = lambda self, x, *rest: endings.add(x.ending) or answer(self, x, *rest)

        invert = lambda x: tf.py_function(lambda x: 12 // int(x), [x], tf.int32)
        assert int(tf.function(invert)(tf.constant(4))) == 3
        numbers = tf.data.Dataset.range(1, 5).map(invert, num_parallel_calls=2)
        assert [int(x) for x in numbers] == [12, 6, 4, 3]
        try:
            tf.function(invert)(tf.constant(0))
        except tf.errors.UnknownError as error:
            endings.add("by zero" in str(error) and "raised")
        assert endings == {callbacks.lib.TFB_WAKE_KERNEL, "raised"}
        left_running = iter(numbers.repeat().prefetch(4))
        next(left_running)
    """)
