"""Compressed indexes, large indexes and the single-file format, wherever checkpoints are read."""

import os

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.processes import run_python
from tfbind._native.library import lib
from tfbind.train import _checkpoint_files

v1 = tf.compat.v1
W = [4.0, -0.5]


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def block(contents, is_compressed):
    if is_compressed:  # in Snappy: the length, and then literals of 60 bytes at most
        pieces = [contents[at : at + 60] for at in range(0, len(contents), 60)]
        contents = varint(len(contents)) + b"".join(bytes([len(x) - 1 << 2]) + x for x in pieces)
    contents += bytes([is_compressed])
    return contents + lib.tfb_masked_crc32c(contents, len(contents)).to_bytes(4, "little")


def compress(index):
    """Rewrite an index of one block with all of its blocks compressed."""
    table, restarts = index.read_bytes(), bytes(4) + b"\1\0\0\0"
    first = block(table[: table.index(block(restarts, False)) - 5], True)
    meta = block(restarts, True)
    place = varint(0) + varint(len(first) - 5)
    last = block(bytes([0, 1, len(place)]) + b"\xff" + place + restarts, True)
    places = b"".join(map(varint, (len(first), len(meta) - 5, len(first + meta), len(last) - 5)))
    index.write_bytes(first + meta + last + places.ljust(40, b"\0") + table[-8:])


def save_slices(path, **tensors):
    names, slices = zip(*((name, x[0] if type(x) is tuple else "") for name, x in tensors.items()))
    data = [tensorflow.constant(x[1] if type(x) is tuple else x) for x in tensors.values()]
    tensorflow.raw_ops.SaveSlices(filename=str(path), tensor_names=names, shapes_and_slices=slices, data=data)


def compressed(prefix):
    tensorflow.raw_ops.SaveV2(prefix=str(prefix), tensor_names=["w"], shape_and_slices=[""], tensors=[W])
    compress(prefix.with_name(prefix.name + ".index"))
    return prefix


def single_file(prefix):
    save_slices(prefix, w=W)
    return prefix


def sharded(prefix):
    for at in range(2):
        save_slices(f"{prefix}-{at:05}-of-00002", w=(f"2 {at},1", W[at : at + 1]))
    return prefix.with_name(prefix.name + "-?????-of-00002")


@pytest.mark.parametrize("folder", ["plain", "run[1]"])
@pytest.mark.parametrize("write", [compressed, single_file, sharded])
def test_every_reader_opens_every_format(write, folder, tmp_path):
    (folder := tmp_path / folder).mkdir()
    prefix = write(folder / "model.ckpt")
    (folder / "checkpoint").write_text(f'model_checkpoint_path: "{prefix.name}"')
    assert tf.train.latest_checkpoint(folder) == str(prefix)
    assert tf.train.list_variables(folder) == [("w", [2])]
    assert tf.train.load_variable(prefix, "w").tolist() == W
    for restore in (
        lambda w: tf.train.Checkpoint(any=w).restore(prefix).assert_consumed(),
        lambda w: v1.train.Saver([w]).restore(None, prefix),
    ):
        restore(w := tf.Variable([0.0, 0.0], name="w"))
        assert w.numpy().tolist() == W
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.Variable([0.0, 0.0], name="w")
        saver = v1.train.Saver(max_to_keep=1)
        saver.restore(session, prefix)
        assert session.run(w).tolist() == W
        saver.recover_last_checkpoints([prefix])
        saver.save(session, folder / "next")
    assert not list(folder.glob("model*"))


def test_a_saved_model_with_a_compressed_index(tmp_path):
    tensorflow.saved_model.save(tensorflow.train.Checkpoint(w=tensorflow.Variable(W)), str(tmp_path))
    compress(tmp_path / "variables" / "variables.index")
    for library in (tensorflow, tf):
        assert library.saved_model.load(str(tmp_path)).w.numpy().tolist() == W


@pytest.mark.parametrize("write", [compressed, single_file])
def test_a_saved_model_of_a_graph(write, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        w, x = v1.Variable([0.0, 0.0], name="w"), v1.placeholder(tf.float32, [])
        session.run(w.initializer)
        v1.saved_model.simple_save(session, tmp_path / "m", {"x": x}, {"y": w * x})
    for path in (tmp_path / "m" / "variables").iterdir():
        path.unlink()
    write(tmp_path / "m" / "variables" / "variables")
    serve = tf.saved_model.load(tmp_path / "m").signatures["serving_default"]
    assert serve(x=tf.constant(1.0))["y"].numpy().tolist() == W


def test_dtypes_and_the_command_line_with_a_single_file(tmp_path):
    from tfbind._cli.reports import contents

    values = dict(c=np.complex64(1j), h=np.float16([1.5]), s=[b"text"], none=np.zeros((0, 2), np.int64))
    save_slices(tmp_path / "c", **values)
    for name, value in values.items():
        np.testing.assert_array_equal(tf.train.load_variable(tmp_path / "c", name), value)
    assert "variables: 4" in contents(str(tmp_path / "c"))[0]


def test_missing_shards_give_no_value(tmp_path):
    prefix = sharded(tmp_path / "c")
    os.remove(tmp_path / "c-00001-of-00002")
    with pytest.raises(tf.errors.NotFoundError, match="a shard is missing"):
        tf.train.load_checkpoint(prefix)
    with pytest.raises(tf.errors.OpError, match="c-00000-of-00002 cannot be restored"):
        tf.train.load_variable(tmp_path / "c-00000-of-00002", "w")


@pytest.mark.parametrize(("write", "file"), [(compressed, "c.index"), (single_file, "c")])
def test_no_damaged_byte_gives_a_wrong_value(write, file, tmp_path):
    prefix, refused = write(tmp_path / "c"), 0
    data = (tmp_path / file).read_bytes()
    for at in range(len(data)):
        (tmp_path / file).write_bytes(data[:at] + bytes([data[at] ^ 0xD5]) + data[at + 1 :])
        try:
            assert tf.train.load_variable(prefix, "w").tolist() == W
        except tf.errors.OpError as error:
            refused += str(prefix) in str(error)
    assert refused > len(data) / 2


def test_damage_in_a_later_block_of_an_index_hides_no_tensor(tmp_path):
    names = [f"{at}{'x' * 2000}" for at in range(300)]
    tf.raw_ops.SaveV2(
        prefix=str(tmp_path / "c"), tensor_names=names, shape_and_slices=[""] * 300, tensors=[1] * 300
    )
    assert len(tf.train.list_variables(tmp_path / "c")) == 300
    data = (tmp_path / "c.index").read_bytes()
    (tmp_path / "c.index").write_bytes(data[:400_000] + b"?" + data[400_001:])
    with pytest.raises(tf.errors.DataLossError, match="c.index .*checksum"):
        tf.train.list_variables(tmp_path / "c")


@pytest.mark.parametrize("size", [0, 3, 20_000])
def test_small_and_large_tensors(size, tmp_path, monkeypatch):
    monkeypatch.setattr(_checkpoint_files, "_LARGE", 10)
    kinds = (tf.float32, tf.bfloat16, tf.bool)
    saved, target = ([tf.Variable(tf.cast(tf.range(size) * by, x)) for x in kinds] for by in (1, 0))
    tf.train.Checkpoint(v=target).read(tf.train.Checkpoint(v=saved).write(tmp_path / "c"))
    for at, variable in enumerate(saved):
        found = tf.train.load_variable(tmp_path / "c", f"v/{at}/.ATTRIBUTES/VARIABLE_VALUE")
        np.testing.assert_array_equal(found, variable.numpy(), strict=True)
        np.testing.assert_array_equal(target[at].numpy(), found)


def test_reading_starts_no_runtime_and_the_array_is_the_callers(tmp_path):
    code = """
        import tfbind as tf
        from tfbind._runtime import context

        reader = tf.train.load_checkpoint(sys.argv[1])
        first = reader.get_tensor("w")
        first += 1
        second = reader.get_tensor("w")
        del reader
        assert (first - second).tolist() == [1, 1] and not context.exists()
    """
    run_python(code, compressed(tmp_path / "c"))
