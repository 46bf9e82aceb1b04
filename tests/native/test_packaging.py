"""What users install: a wheel built from the sdist, and a git URL. Each runs the demo elsewhere."""

import os
import pkgutil
import re
import subprocess
import sys

import pytest

from tests.harness.checkouts import copy_of_the_repository
from tests.harness.processes import ROOT, run_example, run_python


def python(*args):
    done = subprocess.run([sys.executable, "-m", *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def source(tmp_path):
    return copy_of_the_repository(tmp_path / "source")


def install_and_run_the_demo(requirement, tmp_path):
    site = tmp_path / "site"
    python("pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target", site, requirement)
    options = {"env": {"PYTHONPATH": str(site)}, "cwd": tmp_path}
    assert run_python("import tfbind._native._ffi as m; print(m.__file__)", **options).stdout.startswith(
        str(site)
    )
    assert "test accuracy: 9" in run_example("digits.py", "--steps", 300, **options).stdout
    assert (site / "tfbind" / "py.typed").exists()


TYPES = {
    "tf.constant(1)": "Tensor",
    "tf.zeros(1) + 1": "Tensor",
    "tf.nn.relu(1.0)": "Tensor",
    "tf.math.add(1, 2)": "Tensor",
    "tf.raw_ops.MatMul(a=1, b=2)": "Tensor",
    "tf.data.Dataset.range(1).batch(1)": "Dataset",
    "tf.optimizers.Adam()": "Adam",
    "tf.function(tf.nn.relu)": r"Function\[.*Tensor\]",
    "tf.cast(tf.sqrt(2.0), tf.int32)": "Tensor",
    "tf.abs(tf.SparseTensor([[0]], [1], [1]))": "SparseTensor",
    "tf.function(tf.nn.relu)(1.0)": "Tensor",
    "tf.compat.v1.matmul(1, 2)": "Tensor",
    "tf.compat.v1.log(1.0)": "Tensor",
    "tf.compat.v1.reduce_sum(1, keep_dims=True)": "Tensor",
    "tf.compat.v1.nn.relu(1.0)": "Tensor",
    "tf.compat.v1.train.Checkpoint()": "Checkpoint",
    "tf.compat.v2.nn.relu(1.0)": "Tensor",
}
MISSING = ["tf.nope", "tf.nn.nope", "tf.keras.layers.nope", "tf.compat.v1.nope", "tf.compat.v1.nn.nope"]


def check_the_types_that_a_user_sees(tmp_path):
    script = ["import tfbind as tf", *(f"reveal_type({code})" for code in TYPES), *MISSING]
    script += [
        "from tfbind.keras.layers import Dense",
        "tf.keras.applications.vgg16.VGG16, tf.losses.Huber, tf.optimizers.Lion",
    ]
    (tmp_path / "user.py").write_text("\n".join(script))
    every = run_python((ROOT / "tests/native/public_names.py").read_text()).stdout
    (tmp_path / "every.py").write_text(every)
    command = [sys.executable, "-m", "mypy", "--config-file=", "--no-error-summary", "user.py", "every.py"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    expected = [rf'Revealed type is "tfbind\..*\.{name}"' for name in TYPES.values()]
    expected += ['has no attribute "nope"'] * len(MISSING)
    lines = [line for line in done.stdout.splitlines() if line.startswith("user.py")]
    assert len(lines) == len(expected) and all(map(re.search, expected, lines)), done.stdout + done.stderr
    typed = re.findall(r'^every.py:(\d+): note: Revealed type is "(?!Any")', done.stdout, re.MULTILINE)
    asked = every.splitlines()
    assert len(asked) > 2000
    assert [asked[at] for at in set(range(1, len(asked))) - {int(line) - 1 for line in typed}] == []


def test_the_stubs_of_v1_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/generate_v1_stubs.py", tmp_path], check=True)
    made, kept = (
        {x.name: x.read_text() for x in at.glob("*.pyi")} for at in (tmp_path, ROOT / "tfbind/compat/_stubs")
    )
    assert made == kept, "Run tools/generate_v1_stubs.py."


@pytest.mark.parametrize("package", ["tfbind", "tfbind.compat", "tfbind.compat.v1"])
def test_type_checkers_are_told_of_every_lazy_submodule(package):
    folder = ROOT.joinpath(*package.split("."))
    told = re.findall(rf"from {package} import (\w+) as \1\b", max(folder.glob("__init__.py*")).read_text())
    found = [module.name for module in pkgutil.iter_modules([str(folder)]) if module.name[0] != "_"]
    assert sorted(told) == sorted(found)


def test_a_wheel_from_the_sdist(source, tmp_path):
    python("build", "--no-isolation", "--outdir", tmp_path / "dist", source)
    [wheel] = (tmp_path / "dist").glob("*-cp310-abi3-*.whl")
    install_and_run_the_demo(wheel, tmp_path)
    check_the_types_that_a_user_sees(tmp_path)


def test_a_git_url(source, tmp_path):
    install_and_run_the_demo(f"git+file://{source}", tmp_path)
