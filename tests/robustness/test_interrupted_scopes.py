"""Ctrl-C is not lost in a finalizer, and leaves nothing recording wherever it lands."""

import contextlib
import gc
import inspect
import itertools
import sys

import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tfbind._runtime.state import local, recording_to
from tfbind._variables.creators import creators


def interrupted_at(step, action):
    """Whether `action` got so far. Python looks for signals when a function starts, and when a C call ends."""
    steps = itertools.count()

    def profile(frame, event, _):
        if event == "call" and frame.f_code.co_flags & inspect.CO_GENERATOR:
            return  # an error from here would pass by its `finally`, which that of a signal does not
        if event in ("call", "c_return") and frame.f_code.co_filename != __file__ and next(steps) == step:
            raise KeyboardInterrupt

    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@contextlib.contextmanager
def unrecorded():
    with recording_to():
        yield


def paused(tape, accumulator):
    with tape, tape.stop_recording():
        pass


def nested(tape, accumulator):
    with accumulator, tape, recording_to():
        pass


def in_a_generator(tape, accumulator):
    with tape, accumulator, unrecorded():
        pass


@pytest.mark.parametrize("blocks", [paused, nested, in_a_generator])
@pytest.mark.parametrize("is_inner", [False, True])
def test_no_recorder_stays_and_none_is_lost(blocks, is_inner):
    x = tf.ones(1)
    recorders = tf.GradientTape(), tf.autodiff.ForwardAccumulator(x, x)
    gc.collect()  # or Ctrl-C could land in a finalizer
    with tf.GradientTape() if is_inner else contextlib.nullcontext():
        before = local.recorders
        for step in itertools.count():
            was_hit = interrupted_at(step, lambda: blocks(*recorders))
            assert local.recorders == before, step
            if not was_hit:
                break
    assert step > 5


def thread_state():
    graph = local.graph
    return (
        (graph, local.device, local.name_scope, local.recorders, local.distribution, creators.stack),
        graph and (graph._scopes.name, graph._scopes.device, graph._scopes.controls),
        (tf.compat.v1.get_variable_scope().name, tf.compat.v1.get_default_session()),
    )


SCOPES = {
    "device": lambda: tf.device("CPU:0"),
    "graph": lambda: tf.Graph().as_default(),
    "name": lambda: tf.name_scope("inner"),
    "init": tf.init_scope,
    "controls": lambda: tf.control_dependencies([] if tf.executing_eagerly() else [tf.no_op()]),
    "creator": lambda: tf.variable_creator_scope(print),
    "variable": lambda: tf.compat.v1.variable_scope("inner"),
    "strategy": lambda: tf.distribute.OneDeviceStrategy("CPU:0").scope(),
    "session": lambda: tf.compat.v1.Session(graph=tf.Graph()),
}


@pytest.mark.parametrize("kind", SCOPES)
@pytest.mark.parametrize("is_traced", [False, True])
def test_every_scope_is_left(monkeypatch, kind, is_traced):
    monkeypatch.setattr(sys, "unraisablehook", lambda _: None)  # ours would interrupt pytest

    def enter(scope):
        with scope:
            pass

    def check():
        before, kept = thread_state(), []
        for step in itertools.count():
            kept.append(SCOPES[kind]())  # as a notebook keeps a traceback, so that no finalizer helps
            was_hit = interrupted_at(step, lambda: enter(kept[-1]))
            assert thread_state() == before, step
            if not was_hit:
                break
        assert step > 1

    gc.collect()
    with tf.name_scope("outer"):
        tf.function(check, autograph=False)() if is_traced else check()


def test_a_scope_can_be_entered_again_and_decorate():
    scope = tf.name_scope("a")
    with scope, scope as prefix:
        assert prefix == "a/a/"
    assert scope(tf.get_current_name_scope)() == "a" and tf.get_current_name_scope() == ""
    assert tf.function(tf.init_scope()(tf.executing_eagerly), autograph=False)()


def test_a_refused_second_entry_leaves_the_tape_recording():
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        with pytest.raises(ValueError, match="already recording"), tape:
            pass
        with tape.stop_recording(), tape:
            y = x * x
        y *= tape.stop_recording()(lambda: x + 1)()
    assert tape.gradient(y, x) == 24


def test_ctrl_c_in_a_finalizer_is_raised_after_it():
    code = """
        import signal, threading, time, weakref
        import tfbind as tf
        tf.ones(1)

        class Pressing:
            def __del__(self):
                signal.raise_signal(signal.SIGINT)

        class Later:
            def __del__(self):
                done.append(self.__class__)

        def own(*_):
            done.append(own)
            raise KeyboardInterrupt

        for handler, pause in ((signal.default_int_handler, 60), (own, 0.01)):
            signal.signal(signal.SIGINT, handler)
            done, held = [], [Later(), Pressing(), Later()]
            try:
                held.clear()
                while True:
                    time.sleep(pause)
            except KeyboardInterrupt:
                print(done.count(Later), done.count(own))
        weakref.finalize(Later(), lambda: 1 / 0)
    """
    done = run_python(code, timeout=50)
    assert done.stdout == "2 0\n2 1\n"
    assert "ZeroDivisionError" in done.stderr and "KeyboardInterrupt" not in done.stderr
