"""Workers that die, stall or never start, and going on afterwards."""

import json
import re
import textwrap
from pathlib import Path

import numpy as np

import tfbind as tf
from tests.distribute.clusters import isolated, run_workers
from tests.harness.processes import ROOT, run_example


def test_each_failure_is_a_prompt_error_that_names_the_cause():
    done = isolated(Path(__file__).with_name("failures.py"))
    assert done.returncode == 0, done.stderr
    expected = {
        "killed": ("UnavailableError", r"worker 1 \(127.0.0.1:\d+\)|task:1"),
        "frozen": ("DeadlineExceededError", r"Waited 1.5 s.*no answer from worker 1 \(127.0.0.1:\d+\)"),
        "stalled": ("DeadlineExceededError", r"Waited 1.5 s.*timeout_seconds"),
        "absent worker": (
            "DeadlineExceededError",
            r"Waited 1 s for worker 1 .* to start.*TFBIND_CLUSTER_TIMEOUT",
        ),
        "absent chief": ("DeadlineExceededError", r"Waited 1 s for worker 0 .* to start"),
        "interrupted": ("KeyboardInterrupt", ""),
        "busy port": ("UnknownError", r"port \d+ is already in use"),
        "earlier variable": ("RuntimeError", r"too_early:0.* before the strategy"),
    }
    for case, (kind, message, seconds, local_sum, status) in json.loads(done.stdout).items():
        assert kind == expected[case][0] and re.search(expected[case][1], message), (case, kind, message)
        assert seconds < 45 and local_sum == 2 and status == 0, case
        del expected[case]
    assert not expected


def test_the_example_resumes_after_a_kill_to_the_weights_of_one_process(tmp_path):
    example, script = ROOT / "examples" / "multi_worker.py", tmp_path / "dying.py"
    script.write_text(
        textwrap.dedent(f"""
        import json, os, runpy, signal, sys
        import tfbind as tf

        reset, epochs = tf.keras.metrics.Mean.reset_state, []

        def reset_or_die(self):
            epochs.append(reset(self))
            if len(epochs) == 4 and json.loads(os.environ["TF_CONFIG"])["task"]["index"] == 1:
                os.kill(os.getpid(), signal.SIGKILL)

        tf.keras.metrics.Mean.reset_state = reset_or_die
        runpy.run_path({str(example)!r}, run_name="__main__")
        """)
    )
    died = run_workers(2, script, tmp_path / "two", check=False)
    assert died.returncode == 137 and "worker 1 was ended by signal 9" in died.stderr
    resumed = run_workers(2, example, tmp_path / "two")
    assert re.match(r"epoch [34] on 2 worker", resumed.stdout) and resumed.stderr == ""
    assert float(re.findall(r"([\d.]+)%", resumed.stdout)[-1]) > 95
    assert "epoch 8 on 1 worker" in run_example("multi_worker.py", tmp_path / "one").stdout
    one, two = (tf.train.load_checkpoint(tmp_path / name) for name in ("one", "two"))
    keys = [key for key in one.get_variable_to_shape_map() if key.endswith("VARIABLE_VALUE")]
    assert len(keys) > 12
    for key in keys:
        np.testing.assert_allclose(two.get_tensor(key), one.get_tensor(key), atol=1e-3, err_msg=key)


def test_the_launcher_stops_the_rest_and_passes_on_the_status(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import json, os, sys, time\n"
        "if json.loads(os.environ['TF_CONFIG'])['task']['index'] == 2: sys.exit(int(sys.argv[2]))\n"
        "time.sleep(1000)\n"
    )
    done = run_workers(3, script, "--workers", 7, check=False)
    assert done.returncode == 7
    assert done.stderr == "tfbind run: worker 2 failed with status 7, so the others were stopped.\n"
    for count, path, words in [(0, script, "at least 1"), (2, tmp_path / "absent.py", "cannot open")]:
        done = run_workers(count, path, check=False)
        assert done.returncode == 2 and words in done.stderr
