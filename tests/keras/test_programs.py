"""Whole programs print under `tfbind run` what they print on TensorFlow."""

import json
import subprocess
import sys

import numpy as np

from tests.harness.processes import ROOT


def test_text_images_tables_mixed_precision_and_a_legacy_file(tmp_path):
    arguments, outputs = [ROOT / "tests/keras/programs.py", ROOT / "examples/text_classification.py"], []
    for name, runner in ("ours", ["-m", "tfbind", "run"]), ("theirs", []):
        (tmp_path / name).mkdir()
        command = [sys.executable, *runner, *arguments]
        done = subprocess.run(command, cwd=tmp_path / name, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0, done.stderr
        outputs.append([line for line in done.stdout.splitlines() if line[:1].isalpha() or line[:1] == "{"])
    (*text, ours), (*their_text, theirs) = outputs
    assert text == their_text and "accuracy 100.0%" in text[0] and text[1].endswith("sailing")
    ours, theirs = json.loads(ours), json.loads(theirs)
    assert len(ours) == 4
    for name, values in theirs.items():
        np.testing.assert_allclose(
            ours[name], values, 1e-2 if name == "mixed_precision" else 1e-4, err_msg=name
        )
