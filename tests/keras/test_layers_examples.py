import gzip
import re

import numpy as np

from tests.harness.processes import run_example


def test_fashion_mnist_learns_from_idx_files_and_plots(tmp_path):
    labels = np.arange(640, dtype="uint8") % 10
    images = np.zeros((640, 28, 28), "uint8")
    images[np.arange(640), 4 + 2 * labels] = 255
    for part in ("train", "t10k"):
        for name, array in (("images-idx3", images), ("labels-idx1", labels)):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (tmp_path / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    output = run_example(
        "fashion_mnist.py", tmp_path, "--epochs", 3, "--plot", tmp_path / "curves.png"
    ).stdout
    assert float(re.search(r"test accuracy: ([\d.]+)%", output)[1]) > 85
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_character_model_learns_a_sentence(tmp_path):
    (tmp_path / "text").write_text("a café by the sea. " * 200, encoding="utf-8")
    options = "--epochs 12 --units 32 --window 16 --length 60 --temperature 0.05".split()
    assert "a café by the sea. " * 3 in run_example("char_model.py", tmp_path / "text", *options).stdout
