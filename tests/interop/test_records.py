"""Examples and TFRecord files cross to TensorFlow and back, by v1's names."""

import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same

v1 = tfbind.compat.v1


def messages(train):
    ints = train.Feature(int64_list=train.Int64List(value=[1, -(2**40)]))
    features = train.Features(
        feature={
            "i": ints,
            "f": train.Feature(float_list=train.FloatList(value=[0.5])),
            "b": train.Feature(bytes_list=train.BytesList(value=[b"\0\xff"])),
        }
    )
    lists = train.FeatureLists(feature_list={"s": train.FeatureList(feature=[ints, ints])})
    return train.Example(features=features), train.SequenceExample(context=features, feature_lists=lists)


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
@pytest.mark.parametrize("pair", [(tfbind, tensorflow), (tensorflow, tfbind)], ids=["ours", "theirs"])
def test_examples_cross(pair, compression, tmp_path):
    (source, target), path = (tf.compat.v1 for tf in pair), str(tmp_path / "a é")
    with source.python_io.TFRecordWriter(path, compression) as writer:
        for record in [
            *(m.SerializeToString() for m in messages(source.train)),
            b"",
            bytes(range(256)) * 999,
        ]:
            writer.write(record)
    example, sequence, *rest = target.python_io.tf_record_iterator(path, compression)
    assert rest == [b"", bytes(range(256)) * 999]
    read = target.train.Example.FromString(example), target.train.SequenceExample.FromString(sequence)
    assert read == messages(target.train)
    parsed = target.parse_single_example(example, {"i": target.FixedLenFeature([2], target.int64)})
    assert parsed["i"].numpy().tolist() == [1, -(2**40)]


def test_gfile(tmp_path):
    def use(gfile):
        root = str(tmp_path / "root")
        gfile.MakeDirs(dirname=f"{root}/a")
        gfile.MkDir(f"{root}/a/b")
        with gfile.Open(f"{root}/x", "w") as file:
            file.write("é")
        gfile.Copy(oldpath=f"{root}/x", newpath=f"{root}/y")
        gfile.Rename(f"{root}/y", newname=f"{root}/a/z", overwrite=True)
        seen = [gfile.FastGFile(f"{root}/a/z", "rb").read(), gfile.Stat(f"{root}/x").length]
        gfile.Remove(f"{root}/x")
        seen += [sorted(gfile.Glob(f"{root}/*/*")), gfile.ListDirectory(root), gfile.IsDirectory(root)]
        seen += [top for top, _, _ in gfile.Walk(root, in_order=False)]
        gfile.DeleteRecursively(root)
        return [*seen, gfile.Exists(root)]

    assert_same(use(v1.gfile), use(tensorflow.compat.v1.gfile))


def test_strings_as_the_runtime_packs_them():
    strings = [[b"", b"a\0"], [b"x" * 300, b"\xff"]]
    proto = tfbind.make_tensor_proto(strings)
    proto.ClearField("string_val")
    proto.tensor_content = b"\0\2\xac\2\1" + b"".join(sum(strings, []))
    assert (
        tensorflow.io.parse_tensor(proto.SerializeToString(), tensorflow.string).numpy().tolist() == strings
    )
    assert tfbind.make_ndarray(proto).tolist() == strings
    proto.tensor_content = proto.tensor_content[:-1]
    with pytest.raises(ValueError, match="4 strings"):
        tfbind.make_ndarray(proto)
