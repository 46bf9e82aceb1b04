"""Running Python in a process of its own, where importing TensorFlow or Keras is an error."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_BLOCK = "import sys; sys.modules.update(tensorflow=None, keras=None)\n"


def run_python(code, *args, env=None, cwd=None, timeout=120, python=sys.executable, check=True, block=True):
    """The finished process, with text output. It must have succeeded, unless `check` is off."""
    environment = {key: value for key, value in os.environ.items() if key != "TF_CPP_MIN_LOG_LEVEL"} | (
        env or {}
    )
    command = [python, "-c", _BLOCK * block + textwrap.dedent(code), *map(str, args)]
    done = subprocess.run(command, env=environment, cwd=cwd, timeout=timeout, capture_output=True, text=True)
    assert not check or done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def run_example(name, *args, **options):
    """`run_python` for a file of examples/."""
    code = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    return run_python(code, ROOT / "examples" / name, *args, **options)
