"""`keras.utils` and `keras.backend` equal Keras's."""

import importlib

import numpy as np
import pytest
from tfbind.keras.backend import _legacy

import tfbind
from tests.keras.reference import agree, different_signatures, noise

X, Y, P = noise(3, 4), noise(3, 4, seed=1), noise(3, 4, low=0, high=1)
ROWS = [[1, 2, 3], [], [4]]


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *(
            ("to_categorical", args)
            for args in [([1, 0, 3],), ([[1], [0]], 3), (1, 3), ([[1.0, -1]], 3), ([], 2)]
        ),
        *(("normalize", args) for args in [(X,), (X * [0, 1, 1, 1], 0, 1), (X.tolist(), 0, 3), (X[0],)]),
        *(("pad_sequences", (ROWS, *args)) for args in [(), (2,), (2, "float32", "post", "post", -1)]),
        ("pad_sequences", ([[[1, 2]], [[3, 4], [5, 6]]],)),
        ("pad_sequences", ([["a"], ["b", "c"]], None, object, "pre", "pre", "")),
        *(("unpack_x_y_sample_weight", (data,)) for data in [1, (1,), [1, 2], (1, 2, 3)]),
        *(("pack_x_y_sample_weight", args) for args in [(1,), ((1, 2),), (1, 2), (1, 2, 3)]),
    ],
)
def test_utils(name, args):
    agree(lambda tf: getattr(tf.keras.utils, name)(*args))


def test_labels_in_a_tensor_and_out_of_range():
    agree(lambda tf: tf.keras.utils.to_categorical(tf.constant([[1], [0]]), 3))
    with pytest.raises(IndexError, match="num_classes=2"):
        tfbind.keras.utils.to_categorical([0, 2], 2)


LEGACY = {
    "abs square exp sign round sin cos tanh sigmoid transpose shape sqrt softplus softmax argmax argmin cumsum "
    "l2_normalize expand_dims flatten batch_flatten stop_gradient zeros_like ones_like int_shape ndim dtype "
    "get_value eval cast_to_floatx variable constant": (X,),
    "log": (P,),
    "equal not_equal greater greater_equal less less_equal maximum minimum": (X, Y),
    "sum prod max min mean var std any all": (X, 1, True),
    "pow repeat": (X, 2),
    "relu": (X, 0.1, 1.0),
    "clip": (X, -1, None),
    "cast": (X, "int32"),
    "reshape tile": (X, (2, 6)),
    "permute_dimensions gather reverse": (X, [1, 0]),
    "squeeze": (X[:1], 0),
    "concatenate stack": (np.stack([X, Y]),),
    "repeat_elements": (X, 2, 1),
    "one_hot": ([1, 0], 3),
    "dot": (noise(2, 3, 4), noise(5, 4, 2)),
    "zeros ones": ((2, 3),),
    "random_normal random_uniform": ((2,), 1.0, 2.0, "float64", 48151),
    "binary_crossentropy categorical_crossentropy": (np.eye(3, 4, dtype=np.float32), P),
    "sparse_categorical_crossentropy": (np.arange(3), X, True),
}


@pytest.mark.parametrize(
    ("name", "args"), [(name, args) for names, args in LEGACY.items() for name in names.split()]
)
def test_backend(name, args):
    def run(tf):
        tensors = [tf.constant(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        if name in ("concatenate", "stack"):
            tensors = [tf.unstack(*tensors)]
        return getattr(tf.keras.backend, name)(*tensors)

    agree(run)


def test_backend_values_and_coverage():
    def run(tf):
        k = tf.keras.backend
        a, b = k.zeros((2,)), k.variable(1)
        k.set_value(a, [1, 2])
        k.batch_set_value([(b, 5)])
        return k.batch_get_value([a, b]), int(k.count_params(a)), k.backend(), k.image_data_format()

    agree(run)
    others = {"set_value", "batch_set_value", "batch_get_value", "count_params"}
    assert set(_legacy.__all__) - set(" ".join(LEGACY).split()) == others
    assert different_signatures("utils") | different_signatures("backend") == set()


def test_settings_reach_initializers_and_losses():
    def run(tf):
        k = tf.keras.backend
        k.set_floatx("float64")
        k.set_epsilon(1e-3)
        try:
            return tf.keras.initializers.Ones()((1,)), tf.losses.BinaryCrossentropy()(np.ones(1), np.zeros(1))
        finally:
            k.set_floatx("float32")
            k.set_epsilon(1e-7)

    agree(run)
    with pytest.raises(ValueError, match="int32"):
        tfbind.keras.backend.set_floatx("int32")


def test_clear_session_restarts_names():
    def run(tf):
        tf.metrics.AUC(), tf.keras.backend.get_uid("a")
        tf.keras.backend.clear_session(free_memory=False)
        return tf.metrics.AUC().name, tf.metrics.AUC().name, tf.keras.backend.get_uid("a")

    agree(run)


def test_custom_objects():
    def run(tf):
        utils, regularizers = tf.keras.utils, tf.keras.regularizers

        @utils.register_keras_serializable("Mine")
        class Mild(regularizers.L2):
            pass

        try:
            described = regularizers.serialize(Mild(0.5))
            assert type(regularizers.get(described)) is utils.get_registered_object("Mine>Mild") is Mild
            name = utils.get_registered_name(Mild)
        finally:
            del utils.get_custom_objects()["Mine>Mild"]
        with utils.custom_object_scope({"Mine>Mild": Mild}):
            assert regularizers.get(described).l2 == 0.5
        return name, described["registered_name"], utils.get_registered_object(name)

    agree(run)


def test_a_sequence_iterates_over_its_length():
    class Squares(tfbind.keras.utils.Sequence):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return index**2

    assert list(Squares(workers=2)) == [0, 1, 4]


@pytest.mark.parametrize("name", ["losses", "metrics", "initializers"])
def test_top_level_aliases(name):
    alias, module = importlib.import_module(f"tfbind.{name}"), getattr(tfbind.keras, name)
    assert all(getattr(alias, item) is getattr(module, item) for item in module.__all__)
