import pytest

import tfbind
from tests.harness.compare import assert_matches


@pytest.mark.parametrize("traced", [False, True])
def test_eagerly_and_in_a_function(traced):
    def run(tf):
        weight, step = tf.Variable([1.0, 2.0], dtype=tf.float64, name="w"), tf.Variable(0)
        ema = tf.train.ExponentialMovingAverage(0.3, num_updates=step)
        seen = [ema.average(weight), ema.average_name(weight), ema.apply([weight])]

        def update():
            weight.assign_add([1.0, -3.0])
            step.assign_add(1)
            ema.apply([weight])

        update = tf.function(update) if traced else update
        for _ in range(4):
            update()
            seen.append(ema.average(weight).numpy())
        return seen

    assert_matches(run, tol=100)  # TensorFlow rounds the decay to float32
    assert_matches(lambda tf: tf.train.ExponentialMovingAverage(0.5).apply([tf.Variable(1)]))


def test_in_a_session():
    def run(tf):
        v1 = tf.compat.v1
        with v1.Graph().as_default(), v1.Session() as session:
            with v1.name_scope("layer"):
                weight, _ = v1.Variable(3.0, name="w"), v1.Variable(0, False, name="other")
                ema = v1.train.ExponentialMovingAverage(0.9)
                with v1.control_dependencies([weight.assign_add(1.0)]):
                    update = ema.apply()
            names = {name: variable.name for name, variable in ema.variables_to_restore().items()}
            fed = v1.placeholder(v1.float32, [2], "fed")
            of_tensor = ema.apply([fed])
            session.run(v1.global_variables_initializer())
            for _ in range(3):
                session.run([update, of_tensor], {fed: [1, 2]})
            return names, session.run(ema.average(fed)), bool(3 < session.run(ema.average(weight)) < 4)

    assert_matches(run)


def test_the_weights_of_layers_go_by_their_paths():
    v1 = tfbind.compat.v1
    with v1.Graph().as_default():
        layer = tfbind.keras.layers.Dense(2, name="top")
        layer.build((None, 3))
        ema = v1.train.ExponentialMovingAverage(0.9, name="avg")
        assert set(ema.variables_to_restore([layer.kernel])) == {"top/kernel/avg", "top/bias"}
        ema.apply(layer.weights)
        assert [ema.average_name(weight) for weight in layer.weights] == ["top/kernel/avg", "top/bias/avg"]
