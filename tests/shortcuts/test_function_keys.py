"""A call of a traced function finds a trace only if all that the trace depends on is as it was."""

import argparse
import collections
import dataclasses
import gc
import types
import weakref

import numpy as np
import pytest

import tfbind as tf

ONE = tf.constant(1.0)


@dataclasses.dataclass
class Data:
    scale: float


class Plain:
    def __init__(self, scale):
        self.scale = scale


class Slotted:
    __slots__ = ("scale",)
    __init__ = Plain.__init__


class Hashed(Plain):
    __eq__, __hash__ = lambda self, other: isinstance(other, Hashed), lambda self: 0


class Net(tf.Module):
    __init__ = Plain.__init__


@pytest.mark.parametrize(
    "kind", [Data, Plain, Slotted, Hashed, Net, argparse.Namespace, types.SimpleNamespace]
)
def test_a_changed_attribute_is_followed(kind):
    f, settings = tf.function(lambda x, settings: x * settings.scale), kind(scale=1.0)
    found = [float(f(ONE, settings)) for settings.scale in (1.0, 2.0, 1.0, 2.0)]
    assert found == [1, 2, 1, 2] and f.experimental_get_tracing_count() == 2
    assert float(f(ONE, kind(scale=3.0))) == 3 and "__getattribute__" not in vars(Plain)


def test_changes_deep_inside_and_in_an_inner_function_are_followed():
    inner = tf.function(lambda x, outer: x * outer.scale[0].scale["a"][1])
    f, array = tf.function(lambda x, outer: inner(x, outer)), np.ones(2, np.float32)
    settings = Plain([Data({"a": array})])
    settings.scale[0].parent = settings
    inner(ONE, settings)
    assert [float(f(ONE, settings)) for array[1] in (1, 5)] == [1, 5]


@pytest.mark.parametrize("items", [{1}, collections.deque([1]), bytearray(1)], ids=type)
def test_a_container_that_grows_is_followed(items):
    f = tf.function(lambda x, items: x * len(items))
    assert float(f(ONE, items)) == 1
    (items.add if type(items) is set else items.append)(2)
    assert float(f(ONE, items)) == 2


@pytest.mark.parametrize("kind", [Data, Plain])
def test_what_a_trace_does_not_read_or_itself_changes_causes_no_trace(kind):
    @tf.function
    def f(x, state):
        state.traces += 1
        return x * state.scale

    state = kind(2.0)
    state.traces = 0
    for state.step in range(6):
        f(tf.ones(state.step % 2), state)
    assert state.traces == 2


def test_a_concrete_function_refuses_an_object_that_has_changed():
    settings = Data(1.0)
    concrete = tf.function(lambda x, settings: x * settings.scale).get_concrete_function(ONE, settings)
    assert float(concrete(ONE, settings)) == 1
    settings.scale = 2.0
    with pytest.raises(TypeError, match="has changed since"):
        concrete(ONE, settings)
    assert float(concrete(ONE)) == 1


def test_the_order_and_the_types_of_keys_count():
    joined = tf.function(lambda parts, **more: tf.stack([*parts.values(), *more.values()]))
    a, b = tf.constant(1), tf.constant(2)
    assert joined({"a": a, "b": b}, c=a, d=b).numpy().tolist() == [1, 2, 1, 2]
    assert joined({"b": b, "a": a}, d=b, c=a).numpy().tolist() == [2, 1, 2, 1]
    first_key = tf.function(lambda table: tf.constant(next(iter(table))))
    assert [first_key({key: 0}).dtype for key in (1, 1.0, True)] == [tf.int32, tf.float32, tf.bool]


def test_defaults_are_followed():
    def scaled(x, by=1.0, *, extra=[0.0]):  # noqa: B006
        return x * by + extra[0]

    f = tf.function(scaled)
    assert [float(f(ONE)) for _ in range(3)] == [1] * 3
    scaled.__defaults__ = (2.0,)
    assert float(f(ONE)) == 2
    scaled.__kwdefaults__["extra"][0] = 5.0
    assert float(f(ONE)) == 7


def test_no_trace_is_evicted_and_retracing_warns_twice(caplog):
    f = tf.function(lambda x: x + 1, autograph=False)
    for size in [*range(300), *range(300)]:
        f(tf.ones(size))
    assert f.experimental_get_tracing_count() == 300
    assert ["reduce_retracing" in record.message for record in caplog.records] == [True, True]


def test_a_function_made_in_a_loop_warns_and_rare_traces_do_not(caplog):
    rare = tf.function(lambda x, k: x + k, autograph=False)
    for k in range(40):
        rare(ONE, k // 4)
    assert not caplog.records
    for _ in range(5):
        tf.function(lambda x: x * 3, autograph=False)(ONE)
    assert "outside the loop" in caplog.text


def test_variables_of_one_kind_share_a_trace_which_keeps_none_alive():
    @tf.function
    def step(a, b):
        with tf.GradientTape() as tape:
            loss = tf.cond(a > 0, lambda: a * b, lambda: a + b)
        a.assign_sub(tape.gradient(loss, a))
        return b

    u, v, w = (tf.Variable(value) for value in (8.0, 2.0, 3.0))
    assert [float(step(*pair)) for pair in [(u, v), (w, u), (w, v)]] == [2, 6, 2]
    assert [float(x) for x in (u, v, w)] == [6, 2, -4] and step.experimental_get_tracing_count() == 1
    assert float(step(v, v)) == -2 and step.experimental_get_tracing_count() == 2
    gone = weakref.ref(u)
    del u
    gc.collect()
    assert gone() is None


def test_a_tape_around_the_call_watches_the_variable():
    square = tf.function(lambda v: v * v)
    for call in square, tf.function(lambda v: square(v)):
        for v in tf.Variable(2.0), tf.Variable(3.0):
            with tf.GradientTape() as tape:
                y = call(v)
            assert tape.gradient(y, v) == 2 * v


@pytest.mark.parametrize("first", [0, 1])
def test_a_variable_that_the_function_also_reaches_by_itself(first):
    variables = tf.Variable(2.0), tf.Variable(3.0)

    @tf.function
    def slope(v):
        with tf.GradientTape() as tape:
            y = v * variables[0]
        return tape.gradient(y, v)

    assert {at: float(slope(variables[at])) for at in (first, 1 - first)} == {0: 4, 1: 2}


def by_init_scope(v, _):
    with tf.init_scope():
        return float(v)


def by_id(v, variables):
    return {id(x): 2.0 + at for at, x in enumerate(variables)}[id(v)]


@pytest.mark.parametrize(
    "which",
    [
        lambda v, variables: float(v.name[1]),
        lambda v, variables: v.tag,
        lambda v, variables: {x.ref(): 2.0 + at for at, x in enumerate(variables)}[v.ref()],
        lambda v, variables: tf.py_function(lambda: v + 0, [], tf.float32),
        by_init_scope,
        by_id,
    ],
)
def test_a_trace_that_asks_which_variable_it_has_serves_only_that(which):
    variables = [tf.Variable(float(value), name=f"v{value}") for value in (2, 3)]
    variables[0].tag, variables[1].tag = 2.0, 3.0
    f = tf.function(lambda v: which(v, variables) + 0 * v)
    assert [float(f(v)) for v in variables * 2] == [2, 3, 2, 3]


def test_is_and_an_optimizer_see_the_variable_itself():
    variables, optimizer = [tf.Variable(0.0), tf.Variable(0.0)], tf.optimizers.SGD(1.0, momentum=0.5)
    optimizer.build(variables)
    is_first = tf.function(lambda v: v is variables[0])
    assert [bool(is_first(v)) for v in variables] == [True, False]
    step = tf.function(lambda v: optimizer.apply([ONE], [v]))
    for at in 0, 1, 0:
        step(variables[at])
    assert [float(v) for v in variables] == [-2.5, -1]
