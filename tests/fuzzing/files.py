"""Files of every kind that tfbind reads, with bytes cut off, changed, dropped or repeated."""

import os
import pathlib
import tempfile

import numpy as np

import tfbind as tf
from tests.fuzzing.runner import in_child

v1 = tf.compat.v1
_X = np.ones((2, 3), np.float32)


def _module():
    root = tf.train.Checkpoint(v=tf.Variable(_X), text=tf.Variable(["a", "bc"]))
    root.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1.0]), 0.0)

    def serve(x):
        y = tf.cond(x[0, 0] > 0, lambda: x * root.v, lambda: x)
        return tf.reshape(y, [-1])[1:] + root.table.lookup(root.text[0])

    root.serve = tf.function(serve, input_signature=[tf.TensorSpec([None, 3])], autograph=False)
    return root


def _model():
    model = tf.keras.Sequential([tf.keras.Input([3]), tf.keras.layers.Dense(2, "relu")])
    model.compile("adam", "mse")
    return model


def _write_records(path, compression):
    example = tf.train.Example(features={"feature": {"x": {"float_list": {"value": [1, 2]}}}})
    with tf.io.TFRecordWriter(path, compression) as writer:
        for _ in range(3):
            writer.write(example.SerializeToString())


def _read_records(path, compression):
    features = {"x": tf.io.VarLenFeature(tf.float32)}
    return [tf.io.parse_single_example(x, features) for x in tf.data.TFRecordDataset(path, compression)]


def _write_session(path):
    with tf.Graph().as_default(), v1.Session() as session:
        variable = v1.Variable(_X, use_resource=False)
        tf.reshape(tf.nn.relu(variable * _X), [-1], name="y")
        session.run(variable.initializer)
        v1.train.Saver().save(session, path, write_state=False)


def _read_session(path):
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(path + ".meta").restore(session, path)
        return session.run("y:0")


def _encoded(encode, decode):
    return lambda path: tf.io.write_file(path, encode()), lambda path: decode(tf.io.read_file(path))


def _picture():
    return np.arange(192, dtype=np.uint8).reshape(8, 8, 3)


KINDS = {  # name: how to write to a path, and how to read from it
    "checkpoint": (lambda path: _module().write(path), lambda path: _module().read(path)),
    "saved_model": (
        lambda path: tf.saved_model.save(_module(), path),
        lambda path: tf.saved_model.load(path).serve(_X),
    ),
    "model.keras": (lambda path: _model().save(path), lambda path: tf.keras.models.load_model(path)(_X)),
    "model.weights.h5": (lambda path: _model().save_weights(path), lambda path: _model().load_weights(path)),
    "session": (_write_session, _read_session),
    "records": (lambda path: _write_records(path, ""), lambda path: _read_records(path, "")),
    "records.gz": (lambda path: _write_records(path, "GZIP"), lambda path: _read_records(path, "GZIP")),
    "png": _encoded(lambda: tf.io.encode_png(_picture()), tf.io.decode_image),
    "jpeg": _encoded(lambda: tf.io.encode_jpeg(_picture()), tf.io.decode_image),
    "tensor": _encoded(lambda: tf.io.serialize_tensor(_X), lambda data: tf.io.parse_tensor(data, tf.float32)),
}


def _damaged(data, how, place, byte):
    at = int(place * len(data))
    middle = {
        "set": bytes([byte]),
        "drop": b"",
        "repeat": data[at : at + 1 + byte],
        "fill": bytes([byte]) * 8,
    }
    return data[:at] if how == "cut" else data[:at] + middle[how] + data[at + (8 if how == "fill" else 1) :]


class Files:
    """One kind. A case lists damages: a file, what is done, where as a share of its length, and a byte."""

    def __init__(self, name, contents):
        self.name, self.contents = name, contents

    def seeds(self, rng):
        return [[]]

    def mutate(self, rng, case):
        how = rng.choice(["set"] * 6 + ["cut", "drop", "repeat", "fill"])
        byte = rng.choice([0, 1, 2, 3, 127, 128, 255, rng.randrange(256)])
        [name] = rng.choices(list(self.contents), [len(data) + 200 for data in self.contents.values()])
        return [*case[-1:], (name, how, round(rng.random(), 6), byte)][-rng.choice([1, 1, 2]) :]

    def run(self, case):
        contents = dict(self.contents)
        for name, *damage in case:
            contents[name] = _damaged(contents[name], *damage)
        with tempfile.TemporaryDirectory() as folder:
            for name, data in contents.items():
                path = pathlib.Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            KINDS[self.name][1](os.path.join(folder, self.name))


def targets():
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryFile() as log:
        folders = {name: pathlib.Path(root, name) for name in KINDS}

        def write():
            for name, folder in folders.items():
                folder.mkdir()
                KINDS[name][0](str(folder / name))
                KINDS[name][1](str(folder / name))

        assert in_child(write, log) == 0, (log.seek(0), log.read())
        return [
            Files(
                name, {str(x.relative_to(at)): x.read_bytes() for x in sorted(at.rglob("*")) if x.is_file()}
            )
            for name, at in folders.items()
        ]
