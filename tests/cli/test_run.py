import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

SCRIPTS = Path(__file__).parent / "scripts"
NUMBER = re.compile(r"-?\d+\.\d*(?:e[-+]\d+)?")


def launch(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def ours(*args, cwd=None):
    return launch(sys.executable, "-m", "tfbind", "run", *args, cwd=cwd)


def script(folder, code):
    (folder / "sub é").mkdir()
    (folder / "sub é/script.py").write_text(textwrap.dedent(code))
    return "sub é/script.py"


@pytest.mark.parametrize(
    "ending",
    ["sys.exit(7)", "(lambda: 1 / 0)()", "raise KeyboardInterrupt", "def broken(:"],
)
def test_as_python_would_run_it(ending, tmp_path):
    code = f"""
        import atexit, sys
        x: int = 1
        print(sys.argv, sys.path[0], __name__, __file__, __spec__, sorted(globals()), __annotations__)
        atexit.register(lambda: print(sys.modules["__main__"].x))
        {ending}
    """
    args = [script(tmp_path, code), "--help", "--", "-x", "a b"]
    assert ours(*args, cwd=tmp_path) == launch(sys.executable, *args, cwd=tmp_path)


def test_imports_resolve_to_tfbind_in_children_too(tmp_path):
    code = """
        import importlib.util, multiprocessing, sys
        assert importlib.util.find_spec("tensorflow")
        import keras, keras.layers
        import tensorflow as tf
        import tensorflow.compat.v1.io.gfile as gfile
        import tensorflow.compat.v2.nn as nn
        from tensorflow.compat.v1.keras import layers
        from tensorflow.keras.layers import Dense
        import tfbind

        assert (tf, keras.Model, gfile, nn) == (tfbind, tfbind.keras.Model, tfbind.io.gfile, tfbind.nn)
        assert Dense is layers.Dense is keras.layers.Dense is sys.modules[Dense.__module__].Dense

        class Answer(int):
            pass

        def work(x):
            assert "tensorflow.python" not in sys.modules
            return Answer(tf.square(x))

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply_async(work, [3]).get(60))
            for name in ("tensorflow.contrib", "tensorflow._values", "tensorflow.add", "tensorflow.python.tpu"):
                try:
                    __import__(name)
                except ImportError as error:
                    print(name, f"The program imports {name}, which tfbind does not offer" in str(error))
            from tensorflow.math import nothing
    """
    status, out, err = ours(script(tmp_path, code), cwd=tmp_path)
    assert (
        out
        == "9\ntensorflow.contrib True\ntensorflow._values True\ntensorflow.add True\ntensorflow.python.tpu True\n"
    ), err
    assert status == 1 and "'nothing'" in err and "no such public name" in err


@pytest.mark.parametrize(
    "name, args", [("session_regression.py", "--steps=4 extra --out ."), ("custom_training.py", ".")]
)
def test_scripts_print_what_they_do_with_tensorflow(name, args, tmp_path):
    for side in "ab":
        (tmp_path / side).mkdir()
    status, out, err = ours(SCRIPTS / name, *args.split(), cwd=tmp_path / "a")
    assert (status, err) == (0, "")
    status, expected, err = launch(sys.executable, SCRIPTS / name, *args.split(), cwd=tmp_path / "b")
    assert status == 0, err
    assert "".join(NUMBER.sub("#", out).split()) == "".join(NUMBER.sub("#", expected).split())
    np.testing.assert_allclose(
        *(np.array(NUMBER.findall(text), float) for text in (out, expected)), atol=1e-4
    )
