import re
import runpy

import numpy as np
import tensorflow

from tests.harness.processes import ROOT, run_example


def test_the_demo_reaches_96_percent():
    output = run_example("digits.py").stdout
    assert float(re.search(r"test accuracy: ([\d.]+)%", output)[1]) >= 96
    assert re.search(r"steps per second: \d+", output)


def test_the_demo_has_tensorflows_losses_for_100_steps():
    def losses(library=None):
        demo = runpy.run_path(str(ROOT / "examples" / "digits.py"))
        if library:
            demo["load"].__globals__["tf"] = library
        rng = np.random.default_rng(0)
        images, labels, *_ = demo["load"](rng)
        model = demo["Classifier"](rng)
        return [model.step(*batch) for batch in demo["batches"](images, labels, rng, 100)]

    ours, theirs = losses(), losses(tensorflow)
    assert isinstance(theirs[0], tensorflow.Tensor) and not isinstance(ours[0], tensorflow.Tensor)
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)


def test_the_tour():
    done = run_example("tour.py")
    assert "slope 27, curvature 18" in done.stdout
    assert "least at 1.000" in done.stdout
    assert "AddV2(float32[2, 2], float32[3])" in done.stdout
    assert done.stderr == ""


def test_the_raw_c_api():
    assert "[[5.0, 11.0], [11.0, 25.0]]" in run_example("raw_c_api.py").stdout
