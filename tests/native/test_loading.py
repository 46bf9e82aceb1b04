import os
import runpy
import subprocess

from tests.harness.processes import ROOT, run_python
from tfbind import c_api


def import_error(code="import tfbind", **env):
    done = run_python(code, env=env, check=False)
    assert done.returncode == 1
    return done.stderr[done.stderr.index("ImportError: ") :]


def fake_library(path, source):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-w", "-xc", "-o", path, "-"], input=source, text=True, check=True
    )
    return str(path)


def test_start_up_is_silent_and_starts_nothing():
    done = run_python("""
        import os, numpy
        threads = len(os.listdir("/proc/self/task"))
        import tfbind as tf
        from tfbind._runtime import context
        a = tf.constant([1.0])
        assert len(os.listdir("/proc/self/task")) == threads and not context.exists()
        assert "TF_CPP_MIN_LOG_LEVEL" not in os.environ
        print(float((a + a)[0]), "ml_dtypes" in sys.modules)
    """)
    assert (done.stdout, done.stderr) == ("2.0 False\n", "")


def test_exit_is_clean_after_only_loading_from_a_named_folder():
    done = run_python("import tfbind", env={"TFBIND_LIBRARY": os.path.dirname(c_api.library_path)})
    assert done.stdout + done.stderr == ""


def test_the_users_log_level_is_kept():
    assert run_python("import tfbind as tf; -tf.constant(1)", env={"TF_CPP_MIN_LOG_LEVEL": "0"}).stderr


def test_a_missing_library_lists_the_places_and_the_cure():
    message = import_error(
        """
        import _cffi_backend, google.protobuf.descriptor_pb2, numpy, os
        sys.path[:] = [entry for entry in sys.path if not os.path.isdir(os.path.join(entry, "tensorflow"))]
        sys.path.append(ROOT)
        import tfbind
    """.replace("ROOT", repr(str(ROOT)))
    )
    for part in ("TFBIND_LIBRARY", "installed wheel", "system path", "pip install"):
        assert part in message


def test_a_named_library_is_not_replaced_by_another(tmp_path):
    assert str(tmp_path / "none.so") in import_error(TFBIND_LIBRARY=str(tmp_path / "none.so"))


def test_an_old_library_is_refused(tmp_path):
    build = runpy.run_path(str(ROOT / "build_ffi.py"))
    version = 'const char* TF_Version() { return "2.4.0"; }'
    names = set(build["function_names"](build["declarations"]())) - {"TF_Version"}
    complete = fake_library(tmp_path / "a.so", version + "".join(f"void {name}() {{}}" for name in names))
    assert "too old: version 2.4.0" in import_error(TFBIND_LIBRARY=complete)
    assert "too old or not TensorFlow" in import_error(
        TFBIND_LIBRARY=fake_library(tmp_path / "b.so", version)
    )
