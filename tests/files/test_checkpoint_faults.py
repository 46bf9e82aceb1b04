"""Saves that are cut short, and files that are damaged, for checkpoints and SavedModels alike."""

import errno
import os
import shutil

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.processes import run_python

DATA = "data-00000-of-00001"


def model(value, size):
    """Two models of different sizes, whose files cannot be mixed unnoticed."""
    root = tf.train.Checkpoint(v=tf.Variable(tf.fill([size], value), shape=[None]))
    root.f = tf.function(lambda: tf.reduce_mean(root.v) + value, input_signature=[])
    return root


def read_checkpoint(prefix, library=tf):
    target = library.train.Checkpoint(v=library.Variable([0.0], shape=[None]))
    target.read(prefix).expect_partial()
    return float(target.v[0])


def read_saved_model(folder, library):
    loaded = library.saved_model.load(folder)
    return float(loaded.f()) / 2


KINDS = {
    "write": (lambda root, at: root.write(at / "c"), lambda at, library: read_checkpoint(at / "c", library)),
    "manager": (
        lambda root, at: tf.train.CheckpointManager(root, at, 1).save(int(root.v[0])),
        lambda at, library: read_checkpoint(library.train.latest_checkpoint(at), library),
    ),
    "saved_model": (tf.saved_model.save, read_saved_model),
}


def hidden_or_linked(folder):
    return [path for path in folder.rglob("*") if path.name.startswith(".") or path.is_symlink()]


@pytest.mark.parametrize("kind", KINDS)
def test_a_save_killed_at_any_step_leaves_the_old_or_the_new(kind, tmp_path, monkeypatch):
    save, read = KINDS[kind]
    folder, moments, copying = tmp_path / "live", [], []
    save(model(1.0, 3), folder)

    def after_a_copy(step):
        def wrapper(*args, **kwargs):
            if not copying:  # the copy is what a kill at this moment would leave
                copying.append(True)
                moments.append(shutil.copytree(folder, tmp_path / str(len(moments)), symlinks=True))
                copying.clear()
            return step(*args, **kwargs)

        return wrapper

    with monkeypatch.context() as patch:
        for name in ("replace", "link", "symlink", "remove", "unlink", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        save(model(2.0, 500), folder)
    found = [read(moment, tf) for moment in moments]
    assert found == sorted(found) and set(found) == {1, 2}
    for at in (found.index(2) - 1, found.index(2)):
        assert read(moments[at], tensorflow) == found[at]
    assert read(folder, tf) == 2 and not hidden_or_linked(folder)
    third = model(3.0, 7)
    for moment in moments:
        save(third, moment)
        assert read(moment, tf) == 3 and not hidden_or_linked(moment)
        if kind == "manager":  # no orphans
            assert sorted(os.listdir(moment)) == ["checkpoint", f"ckpt-3.{DATA}", "ckpt-3.index"]


def test_only_the_orphans_of_a_dead_manager_are_deleted(tmp_path):
    def die(_):
        raise KeyboardInterrupt

    def other_saves(_):
        tf.train.CheckpointManager(model(1.0, 1), tmp_path, 1).save(5)

    root = model(1.0, 3)
    root.write(tmp_path / "ckpt-1"), root.write(tmp_path / "ckpt-2")  # kept on purpose
    for number in (2, 3):
        with pytest.raises(KeyboardInterrupt):
            options = tf.train.CheckpointOptions(experimental_write_callbacks=[die])
            tf.train.CheckpointManager(root, tmp_path, 1).save(number, options=options)
    options = tf.train.CheckpointOptions(experimental_write_callbacks=[other_saves])
    tf.train.CheckpointManager(root, tmp_path, 1).save(4, options=options)
    assert sorted(path.stem for path in tmp_path.glob("*.index")) == [f"ckpt-{at}" for at in (1, 2, 4, 5)]
    assert not hidden_or_linked(tmp_path)


def test_a_child_forked_during_a_save_keeps_no_lock_even_if_its_parent_is_killed(tmp_path):
    code = """
        import os, signal
        from tfbind.train._staging import locked, staged

        (waits, ends), (forked, says) = os.pipe(), os.pipe()
        if not os.fork():
            with staged(sys.argv[1], "file"):
                if os.fork():
                    os.kill(os.getpid(), signal.SIGKILL)
                os.close(ends), os.write(says, b"!"), os.read(waits, 1), os._exit(0)
        os.wait(), os.read(forked, 1)
        with locked(sys.argv[1], wait=False):
            pass
    """
    run_python(code, tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_disk_that_fills_at_any_step(kind, tmp_path, monkeypatch):
    save, read = KINDS[kind]
    old, new, left = model(1.0, 3), model(2.0, 500), [0]

    def limited(step):
        def wrapper(*args):
            left[0] -= 1
            if left[0] < 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return step(*args)

        return wrapper

    for steps in range(100):
        save(old, folder := tmp_path / str(steps))
        with monkeypatch.context() as patch:
            left[0] = steps
            for name in ("link", "symlink", "fsync"):
                patch.setattr(os, name, limited(getattr(os, name)))
            try:
                save(new, folder)
                break
            except tf.errors.ResourceExhaustedError as error:
                assert str(folder) in str(error) and "No space" in str(error)
        assert read(folder, tf) in ((1,) if steps < 3 else (1, 2))
    assert steps > 3 and read(folder, tf) == 2


def test_data_that_finds_no_room(tmp_path):
    code = """
        import os, resource, sys
        import tfbind as tf

        os.chdir(sys.argv[1])
        root = tf.train.Checkpoint(v=tf.Variable([1.0], shape=[None]))
        saves = [lambda: root.write("c"), lambda: tf.saved_model.save(root, "m"), lambda: root.save("n")]
        for save in saves:
            save()
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        for size in (12_600, 1_000_000):
            root.v.assign(tf.fill([size], 2.0))
            for save in saves:
                try:
                    save()
                except tf.errors.OpError as error:
                    print(error)
        assert int(root.save_counter) == 1
    """
    assert run_python(code, tmp_path).stdout.count("could not be saved") == 6
    assert read_checkpoint(tmp_path / "c") == read_checkpoint(tf.train.latest_checkpoint(tmp_path)) == 1
    assert float(tf.saved_model.load(tmp_path / "m").v[0]) == 1
    assert not hidden_or_linked(tmp_path)


def test_a_value_for_which_there_is_no_memory(tmp_path):
    code = """
        import resource
        import tfbind as tf

        root = tf.train.Checkpoint(v=tf.Variable(tf.ones([20 << 20])))
        root.write(sys.argv[1])
        room = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (30 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
        try:
            root.read(sys.argv[1])
        except tf.errors.ResourceExhaustedError as error:
            print(error)
    """
    assert "no memory" in run_python(code, tmp_path / "c").stdout


def test_a_file_system_without_links(tmp_path, monkeypatch):
    def refuse(*args):
        raise OSError(errno.EPERM, "no links here")

    monkeypatch.setattr(os, "symlink", refuse)
    for value in (1.0, 2.0):
        model(value, int(value)).write(tmp_path / "c")
    assert read_checkpoint(tmp_path / "c") == 2 and not hidden_or_linked(tmp_path)


def test_names_that_look_like_patterns(tmp_path):
    assert read_checkpoint(model(1.0, 2).write(tmp_path / "run[1]*" / "c?")) == 1


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("ending", "damage", "error", "cause"),
    [
        ("index", None, tf.errors.NotFoundError, "c.index is missing"),
        ("index", lambda data: data[:-9], tf.errors.DataLossError, "c.index .*truncated"),
        ("index", lambda data: b"", tf.errors.DataLossError, "c.index .*truncated"),
        ("index", lambda data: flip(data, 20), tf.errors.DataLossError, "c.index .*checksum"),
        (DATA, None, tf.errors.NotFoundError, f"c.{DATA}; No such"),
        (DATA, lambda data: data[:500], tf.errors.DataLossError, f"c.{DATA} is truncated"),
        (DATA, lambda data: flip(data, 700), tf.errors.DataLossError, "/c .*[Cc]hecksum"),
    ],
)
def test_damaged_checkpoints_change_no_variable(ending, damage, error, cause, tmp_path):
    tf.train.Checkpoint(a=tf.Variable(tf.ones(100)), b=tf.Variable(tf.ones(100))).write(tmp_path / "c")
    path = tmp_path / f"c.{ending}"
    path.unlink() if damage is None else path.write_bytes(damage(path.read_bytes()))
    target = tf.train.Checkpoint(a=tf.Variable(tf.zeros(100)), b=tf.Variable(tf.zeros(100)))
    with pytest.raises(error, match=cause):
        target.restore(tmp_path / "c")
    assert not np.any([target.a.numpy(), target.b.numpy()])


@pytest.mark.parametrize("ending", ["index", DATA])
def test_no_damaged_byte_gives_a_wrong_value(ending, tmp_path):
    tf.train.Checkpoint(v=tf.Variable([5.0])).write(tmp_path / "c")
    path, refused = tmp_path / f"c.{ending}", 0
    data = path.read_bytes()
    for at in range(len(data)):
        path.write_bytes(flip(data, at))
        try:
            assert read_checkpoint(tmp_path / "c") == 5
        except tf.errors.OpError as error:
            refused += str(tmp_path / "c") in str(error)
    assert refused > len(data) * 0.7


@pytest.mark.parametrize("other", [[0.0, 0.0, 0.0], [0, 0]])
def test_a_mismatch_changes_no_variable(other, tmp_path):
    path = tf.train.Checkpoint(a=tf.Variable(1.0), b=tf.Variable([1.0, 1.0])).save(tmp_path / "c")
    target = tf.train.Checkpoint(a=tf.Variable(0.0), b=tf.Variable(other))
    with pytest.raises(ValueError, match=r"c-1 does not fit: 'b/.*float32 of shape \(2,\)"):
        target.restore(path)
    assert float(target.a) == int(target.save_counter) == 0


def test_a_damaged_list_of_checkpoints(tmp_path):
    assert tf.train.latest_checkpoint(tmp_path / "absent") is None
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "gone"')
    with pytest.warns(UserWarning, match="gone.index is missing"):
        assert tf.train.latest_checkpoint(tmp_path) is None
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "ck')
    with pytest.raises(tf.errors.DataLossError, match="checkpoint is corrupt"):
        tf.train.latest_checkpoint(tmp_path)


def test_damaged_saved_models(tmp_path):
    with pytest.raises(OSError, match="saved_model.pb is missing"):
        tf.saved_model.load(tmp_path)
    (tmp_path / "words.txt").write_text("a")
    root = model(1.0, 3)
    root.words = tf.saved_model.Asset(tmp_path / "words.txt")
    tf.saved_model.save(root, tmp_path)
    program = tmp_path / "saved_model.pb"
    data = program.read_bytes()
    for size in range(0, len(data), len(data) // 20):
        program.write_bytes(data[:size])
        with pytest.raises(OSError, match="saved_model.pb is truncated or corrupt"):
            tf.saved_model.load(tmp_path)
    program.write_bytes(data)
    (tmp_path / "assets" / "words.txt").unlink()
    with pytest.raises(tf.errors.NotFoundError, match="words.txt of the SavedModel is missing"):
        tf.saved_model.load(tmp_path)
    tf.train.Checkpoint(v=tf.Variable([[1.0]])).write(tmp_path / "variables" / "variables")
    with pytest.raises(ValueError, match="variables does not fit"):
        tf.saved_model.load(tmp_path)
    (tmp_path / "variables" / f"variables.{DATA}").write_bytes(b"")
    with pytest.raises(tf.errors.DataLossError, match=f"variables.{DATA} is truncated"):
        tf.saved_model.load(tmp_path)
