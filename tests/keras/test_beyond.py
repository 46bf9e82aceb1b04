"""What the guide lists beyond Keras, and `tf.optimizers` inside it."""

import numpy as np
import pytest

import tfbind as tf
from tests.keras.models import TARGETS, X, assert_close, seeded
from tests.stored.unusual import Filled, Plain

keras, layers = tf.keras, tf.keras.layers


def line(optimizer, **options):
    model = keras.Sequential([keras.Input((4,)), layers.Dense(2, bias_constraint="non_neg", **options)])
    model.compile(optimizer, "half_squared_error")
    return seeded(model)


def fit(model, **options):
    model.fit(X, TARGETS, batch_size=4, epochs=2, shuffle=False, verbose=0, **options)
    return [np.array(x) for x in (*model.weights, *model.optimizer.variables)]


def test_the_penalties_come_after_accumulation_and_before_clipping():
    weight, other = keras.Variable([2.0, -1.0]), tf.Variable([4.0])
    optimizer = keras.optimizers.SGD(
        1.0, l1_decay=0.5, l2_decay=0.25, clipvalue=2.5, gradient_accumulation_steps=2
    )
    optimizer.set_decay_multipliers(other, l1=0, l2=2)
    for scale in 1.0, 3.0:
        optimizer.apply([scale * tf.ones(2), tf.zeros(1)], [weight, other])
    assert (weight.numpy().tolist(), other.numpy().tolist()) == ([2 - 2.5, -1 - 1.25], [2])
    assert tf.optimizers.Lion(l1_decay=0.5).get_config()["l1_decay"] == 0.5
    assert "l1_decay" not in tf.optimizers.get("lion").get_config()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Adam", {"use_ema": True, "l1_decay": 0.1}),
        ("AdamW", {"learning_rate": keras.optimizers.schedules.CosineDecay(0.1, 30), "weight_decay": 0.5}),
        ("SGD", {"learning_rate": tf.optimizers.schedules.CosineDecay(0.1, 30), "momentum": 0.5}),
    ],
)
def test_compile_takes_our_optimizers_and_files_hold_them(name, options, tmp_path):
    models = [line(getattr(home, name)(**options)) for home in (tf.optimizers, keras.optimizers)]
    assert type(models[0].optimizer) is getattr(tf.optimizers, name)
    assert_close(*map(fit, models))
    for at, model in enumerate(models):
        model.save(tmp_path / f"{at}.keras")
        assert_close(fit(keras.models.load_model(tmp_path / f"{at}.keras")), fit(model))
    models[0].load_weights(tmp_path / "1.keras")
    assert int(models[0].optimizer.iterations) == 12


def test_our_optimizers_under_loss_scaling_callbacks_and_exclusions():
    def trained(home):
        optimizer = home.AdamW(0.05, 2.0, use_ema=True)
        optimizer.exclude_from_weight_decay(var_names=["^bias$"])
        model = line(keras.optimizers.LossScaleOptimizer(optimizer))
        halving = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2)
        return fit(model, callbacks=[halving, keras.callbacks.SwapEMAWeights(True)]), len(
            model.get_state_tree()
        )

    assert_close(trained(tf.optimizers), trained(keras.optimizers))


def test_half_squared_error():
    y = np.arange(12.0).reshape(2, 3, 2)
    assert float(tf.losses.HalfSquaredError()(y, 0 * y)) == (y**2).sum() / 4
    assert keras.losses.half_squared_error([1.0, 2.0], [0.0, 0.0]).numpy().tolist() == [0.5, 2]


def test_add_weight_takes_synchronization_and_a_getter():
    layer, asked = layers.Layer(), {}

    def getter(shape, initializer, **options):
        asked.update(options)
        return tf.Variable(initializer(shape))

    counter = layer.add_weight(
        (), "zeros", synchronization=tf.VariableSynchronization.ON_READ, aggregation="sum"
    )
    made = layer.add_weight((2,), "ones", getter=getter, regularizer="l2", name="made")
    assert counter.value.synchronization is tf.VariableSynchronization.ON_READ and not counter.trainable
    assert [x.value for x in layer.trainable_weights][0] is made and len(layer.weights) == 2
    assert (asked["name"], asked["dtype"], float(layer.losses[0])) == (
        "made",
        tf.float32,
        pytest.approx(0.02),
    )
    with pytest.raises(ValueError, match="cannot be `trainable`"):
        layer.add_weight((), trainable=True, synchronization="on_read")
    with pytest.raises(TypeError, match="`getter` must return a variable"):
        layer.add_weight((), getter=lambda **_: 1)


def test_plain_variables_and_modules_are_trained_frozen_and_exported(tmp_path):
    class Late(layers.Layer):
        def call(self, x):
            if not hasattr(self, "gain"):
                self.gain = tf.Variable(1.0)
            return x * self.gain

    model = keras.Sequential([keras.Input((4,)), layers.Dense(2), plain := Plain(), Filled(), late := Late()])
    model.compile("adam", "mse")
    watched = (
        plain.listed[0],
        plain.holder.scale,
        plain.holder.dense.kernel,
        model.layers[2].blocks[0].kernel,
        late.gain,
    )
    before = [x.numpy() for x in watched]
    fit(model)
    assert all((x.numpy() != old).any() for x, old in zip(watched, before)) and float(plain.fixed) == 2
    count, plain.trainable = len(model.trainable_weights), False
    assert len(model.trainable_weights) == count - 5
    plain.trainable = True
    assert len(model.trainable_weights) == count
    model.export(tmp_path / "exported", verbose=False)
    assert_close(tf.saved_model.load(str(tmp_path / "exported")).serve(X), model(X))


def test_a_module_owns_the_weights_of_its_layers():
    module, inputs = tf.Module(), keras.Input((2,))
    module.body = keras.Model(
        inputs, keras.Sequential([layers.Dense(2), layers.BatchNormalization()])(inputs)
    )
    assert sorted(map(id, module.trainable_variables)) == sorted(map(id, module.body.trainable_weights))
    module.body.trainable = False
    assert (len(module.trainable_variables), len(module.non_trainable_variables)) == (0, 6)


def test_the_variables_of_keras_own_tables_are_no_weights():
    assert layers.StringLookup(output_mode="tf_idf").weights == []
