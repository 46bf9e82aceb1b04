"""Assets as tensors, and the attrs that a SavedModel leaves out."""

import shutil

import pytest
import tensorflow
from tensorflow.core.protobuf import saved_model_pb2

import tfbind

READERS = {
    "op": lambda tf, asset: tf.io.read_file(asset),
    "converted": lambda tf, asset: tf.io.read_file(tf.convert_to_tensor(asset)),
    "converted_path": lambda tf, asset: tf.io.read_file(tf.convert_to_tensor(asset.asset_path)),
    "listed": lambda tf, asset: tf.io.read_file(tf.strings.join([asset, ""])),
    "stacked": lambda tf, asset: tf.io.read_file(tf.stack([asset, asset])[0]),
    "branch": lambda tf, asset: tf.cond(
        tf.random.uniform(()) < 2, lambda: tf.io.read_file(asset), lambda: ""
    ),
    "lines": lambda tf, asset: tf.data.TextLineDataset(asset).reduce("", lambda text, line: text + line),
}


@pytest.mark.parametrize("writer, loader", [(tfbind, tfbind), (tfbind, tensorflow), (tensorflow, tfbind)])
def test_a_loaded_model_reads_its_own_copy(writer, loader, tmp_path):
    (words := tmp_path / "words.txt").write_text("first")
    model = writer.Module()
    model.words = asset = writer.saved_model.Asset(str(words))
    for name, read in READERS.items():
        assert read(writer, asset).numpy() == b"first"
        setattr(model, name, writer.function((lambda f: lambda: f(writer, asset))(read), [], autograph=False))
    writer.saved_model.save(model, tmp_path / "a", signatures=model.op)
    words.write_text("changed")
    first = loader.saved_model.load(tmp_path / "a")
    loader.saved_model.save(first, tmp_path / "b", first.signatures)
    shutil.rmtree(tmp_path / "a")
    loaded = loader.saved_model.load(tmp_path / "b")
    assert {name: getattr(loaded, name)().numpy() for name in READERS} == dict.fromkeys(READERS, b"first")
    assert loaded.signatures["serving_default"]()["output_0"].numpy() == b"first"
    assert loader.io.read_file(loaded.words).numpy() == b"first"


def test_an_asset_is_a_string_and_is_saved_also_if_only_a_function_holds_it(tmp_path):
    asset = tfbind.saved_model.Asset(__file__)
    with pytest.raises(ValueError, match="string"):
        tfbind.convert_to_tensor(asset, tfbind.float32)
    model = tfbind.Module()
    model.read = tfbind.function(lambda: tfbind.io.read_file(asset), [])
    tfbind.saved_model.save(model, tmp_path)
    (tmp_path / "assets" / "test_saved_assets.py").write_text("the copy")
    assert [x.saved_model.load(tmp_path).read().numpy() for x in (tfbind, tensorflow)] == [b"the copy"] * 2


def test_attrs_at_their_defaults_are_left_out(tmp_path):
    tf, model = tfbind, tfbind.Module()
    model.v = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
    model.f = tf.function(
        lambda x: tf.map_fn(tf.reduce_sum, tf.matmul(x @ model.v, x, transpose_b=True)),
        [tf.TensorSpec([2, 2])],
    )
    tf.saved_model.save(model, tmp_path)
    [graph] = saved_model_pb2.SavedModel.FromString((tmp_path / "saved_model.pb").read_bytes()).meta_graphs
    assert graph.meta_info_def.stripped_default_attrs
    nodes = [*graph.graph_def.node, *(x for f in graph.graph_def.library.function for x in f.node_def)]
    ops = {op.name: op for op in graph.meta_info_def.stripped_op_list.op}
    for node in nodes:
        for attr in ops[node.op].attr:
            assert attr.name not in node.attr or node.attr[attr.name] != attr.default_value
    assert sorted("transpose_b" in node.attr for node in nodes if node.op == "MatMul")[1:3] == [False, True]
    for loader in (tf, tensorflow):
        assert loader.saved_model.load(tmp_path).f([[1.0, 0.0], [0.0, 1.0]]).numpy().tolist() == [3, 7]
