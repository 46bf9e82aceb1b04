"""Pipelines free what they hold, and neither they nor Ctrl-C leave the process stuck."""

import gc

import pytest

import tfbind as tf
from tests.harness.processes import run_python

Dataset = tf.data.Dataset


def test_everything_is_freed_with_the_dataset():
    def use():
        scale = tf.Variable(2)
        numbers = Dataset.from_generator(lambda: range(50), tf.int32, [])
        iterator = iter(numbers.map(lambda x: x * scale, 2).shuffle(2).batch(2).prefetch(1))
        del numbers
        gc.collect()
        assert next(iterator).shape == [2]

    def live():
        use()
        while gc.collect():
            pass
        return tf.c_api.live_handles() | {"tfb_plan": "in a bounded cache"}

    assert live() == live()


def test_the_generators_error_reaches_the_consumer():
    def failing():
        yield 1
        raise KeyError("the missing column")

    iterator = iter(Dataset.from_generator(failing, tf.int32).prefetch(1))
    assert next(iterator) == 1
    with pytest.raises(tf.errors.UnknownError, match="KeyError: 'the missing column'"):
        next(iterator)


def test_an_abandoned_generator_is_closed():
    closed = []

    def endless():
        try:
            while True:
                yield 1
        finally:
            closed.append(True)

    dataset = Dataset.from_generator(endless, tf.int32)
    assert len(list(dataset.take(2))) == 2
    assert closed == [True]


def test_deleting_iterators_in_a_callback_at_a_fork_and_at_exit():
    code = """
        import os, threading, time
        import tfbind as tf
        held, go, gone = [], threading.Event(), threading.Event()

        def dropping():
            yield 1
            go.wait()
            held.clear()
            gone.set()
            yield 2

        held.append(iter(tf.data.Dataset.from_generator(dropping, tf.int32).prefetch(2)))
        next(held[0])
        go.set()
        assert gone.wait(20)

        def stuck():
            yield 1
            time.sleep(1000)

        waiting = iter(tf.data.Dataset.from_generator(stuck, tf.int32).prefetch(2))
        dataset = tf.data.Dataset.range(9).repeat().map(lambda x: x + 1, 2).prefetch(2)
        busy = iter(dataset)
        next(waiting), next(busy)
        if not os.fork():
            for use in (lambda: next(busy), lambda: iter(dataset), lambda: tf.data.Dataset.range(1)):
                try:
                    use()
                except RuntimeError as error:
                    print("forked" in str(error))
            del busy, waiting
        else:
            assert os.wait()[1] == 0
    """
    done = run_python(code, timeout=60)
    assert done.stdout.split() == ["True"] * 3
    assert done.stderr == ""


def test_ctrl_c_ends_a_blocked_step():
    code = """
        import os, signal, threading, time
        import tfbind as tf
        from tfbind._runtime import interrupts
        D, interrupts.GRACE = tf.data.Dataset, 0.01
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def press():
            threading.Timer(0.4, os.kill, (os.getpid(), signal.SIGINT)).start()

        def slow(seconds):
            time.sleep(float(seconds))
            yield 1

        never = D.range(9).repeat().filter(lambda x: x < 0)
        stuck = D.from_generator(slow, tf.int32, args=[1000])
        endless = D.range(9).repeat()
        steps = [iter(d).get_next for d in (never, never.prefetch(1), stuck, stuck.prefetch(1))]
        steps += [never.get_single_element, lambda: endless.reduce(0, lambda count, _: count + 1)]
        while steps:
            try:
                press()
                steps.pop(0)()
            except KeyboardInterrupt:
                print(sum(D.range(4).map(lambda x: x + 1).as_numpy_iterator()), flush=True)

        signal.signal(signal.SIGINT, lambda *_: print("noted"))
        press()
        print(*D.from_generator(slow, tf.int32, args=[0.8]).as_numpy_iterator())
    """
    assert run_python(code, timeout=60).stdout.split() == ["10"] * 6 + ["noted", "1"]
