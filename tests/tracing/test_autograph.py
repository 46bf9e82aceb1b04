"""Python control flow on tensors."""

import subprocess
import sys
import traceback

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_matches
from tests.tracing.modes import check_every_mode


def branches(tf, x, w):
    if x[0] > 0 and not x[1] > 0:
        y = x * w
    elif x[0] < -5 or w > 0:
        return x * x
    else:
        y = x
    return tf.sin(y) if w > 0 else y


def loops(tf, x, w):
    total = w
    for item in x:
        if item < 0:
            continue
        total = tf.sin(total * item)
        if item > 1:
            break
    for _ in tf.range(1, 6, 2):
        total += w * total
    while total < 9:
        total = total * total + 1
    return total


def early_return(tf, x, w):
    for i in range(tf.size(x)):
        if x[i] > 1:
            return x[i] * w
    return w * w


def recurrent(tf, x, w):
    states, state = tf.TensorArray(x.dtype, size=0, dynamic_size=True), w
    for i in tf.range(len(x)):
        state = tf.tanh(state * w + x[i])
        states = states.write(i, state)
    return states.stack()


@pytest.mark.parametrize("fn", [branches, loops, early_return, recurrent])
def test_every_mode(fn):
    check_every_mode(fn, [0.5, -0.3, 1.2, 0.8], 0.7, session=False)


class Base:
    def __init__(self):
        self.__scale = 2

    def __call__(self, x):
        if x > 0:
            x = x * self.__scale
        return x


class Derived(Base):
    def __call__(self, x):
        if x > -5:
            x = super().__call__(x + 1)
        return x


def state_in_containers(tf, n):
    state = {"total": 0, "steps": tf.constant(0)}
    while n > 0:
        state["total"] += n
        state["steps"] += 1
        n -= 1
    return state


def first_assigned_in_loop(tf, n):
    for i in tf.range(n):
        last = i * 2
    return last


def growing(tf, n):
    found = tf.zeros([0], tf.int32)
    for i in tf.range(n):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(found, tf.TensorShape([None]))])
        found = tf.concat([found, [i]], 0)
    return found


def python_stays_python(tf, n):
    items = []
    for k, name in enumerate("abc"):
        if name == "c":
            break
        items.append(n + k)
    return items, [k for k in range(3) if k], float(n), abs(-n), len(items), int(n)


def one_branch_only(tf, n):
    if n > 0:
        y = n
    return y


def return_in_one_branch(tf, n):
    if n > 0:
        return n


def dtype_changes(tf, n):
    for _ in tf.range(3):
        n = tf.cast(n, tf.float32)
    return n


def unconverted(tf, n):
    return tf.autograph.experimental.do_not_convert(lambda: n if n > 0 else -n)()


def objects_and_lambdas(tf, n):
    first, second = lambda a: a if a > 0 else -a, lambda a: 1 if a > 9 else 2
    return Derived()(n), first(n), second(n)


@pytest.mark.parametrize(
    "fn",
    [
        state_in_containers,
        first_assigned_in_loop,
        python_stays_python,
        one_branch_only,
        return_in_one_branch,
        dtype_changes,
        unconverted,
    ],
)
def test_like_tensorflow(fn):
    assert_matches(lambda tf: tf.function(lambda n: fn(tf, n))(np.int32(4)))


def test_objects_private_names_and_lambdas():
    assert [int(x) for x in tf.function(objects_and_lambdas)(tf, tf.constant(4))] == [10, 4, 2]
    first, second = tf.function(lambda a: a if a > 0 else -a), tf.function(lambda a: a if a < 0 else -a)
    assert (int(first(tf.constant(3))), int(second(tf.constant(3)))) == (3, -3)


def test_a_python_loop_may_turn_into_a_graph_loop():
    @tf.function
    def root(x):
        guess = x
        while True:
            guess = (guess + x / guess) / 2
            if abs(guess * guess - x) < 1e-4:
                break
        return guess

    assert float(root(tf.constant(9.0))) == pytest.approx(3)


def test_without_autograph_a_tensor_cannot_decide():
    with pytest.raises(tf.errors.OperatorNotAllowedInGraphError):
        tf.function(one_branch_only, autograph=False)(tf, tf.constant(1))


def test_errors_point_at_the_users_line():
    @tf.function
    def broken(x):
        for _ in tf.range(2):
            if x[0] > 0:
                x = tf.reshape(x, [7])
        return x

    with pytest.raises(ValueError) as caught:
        broken(tf.ones([2]))
    ours = [frame for frame in traceback.extract_tb(caught.tb) if frame.filename == __file__]
    assert ours[-1].line == "x = tf.reshape(x, [7])"


def test_an_object_can_take_over_a_loop():
    class Countdown:
        def _traced_for(self, loop):
            loop.run(lambda n: n > 0, lambda n: loop.body(n) or n - 1, tf.constant(4))

    @tf.function
    def product():
        result = 1
        for n in Countdown():
            result *= n
        return result

    assert int(product()) == 24


def test_to_graph_and_to_code():
    assert "if_stmt" in tf.autograph.to_code(branches)
    converted = tf.function(tf.autograph.to_graph(growing), autograph=False)
    assert converted(tf, tf.constant(2)).numpy().tolist() == [0, 1]


def test_malt_is_loaded_only_for_control_flow(tmp_path):
    script = tmp_path / "plain.py"
    script.write_text(
        "import sys, tfbind as tf\ntf.function(lambda x: tf.sin(x))(1.0)\nassert 'malt' not in sys.modules"
    )
    subprocess.run([sys.executable, script], check=True, timeout=60)


def with_handler(x):
    try:
        int("x")
    except ValueError as error:
        x = x + len(error.args)
    return x if x > 0 else -x


def with_walrus(x):
    if (size := len("abc")) > 2:
        x = x + size - 2
    return x if x > 0 else -x


def with_match(x):
    match "a", 1:
        case "a", step:
            x = x + step
    return x if x > 0 else -x


def with_comprehensions(x):
    steps: dict = {k: v for k, v in zip("ab", (0, 1)) if v}
    first, *_ = [*(value for value in steps.values())]
    with tf.name_scope(f"s{first:>01}"):
        return x + first if x > 0 else -x - first


def with_import_and_inner_function(x, *rest, scale=1):
    import math

    def inner(y=1):
        nonlocal x
        if x < 0:
            x = x + y * scale

    inner(math.floor(1.5) + len(rest))
    del inner
    return abs(x)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "fn", [with_handler, with_walrus, with_comprehensions, with_import_and_inner_function]
)
def test_other_syntax_survives(fn):
    assert int(tf.function(fn)(tf.constant(-5))) == fn(-5) == 4


def test_match_is_left_to_python_with_a_warning():
    with pytest.warns(RuntimeWarning, match="match"):
        assert int(tf.function(with_match)(-5)) == 4
