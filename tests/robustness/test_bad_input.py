"""Bad input raises, quickly and under a memory cap, and the library works afterwards."""

import json

from tests.harness.processes import ROOT, run_python
from tests.robustness.mistakes import MISTAKES


def test_every_mistake_raises():
    code = "import runpy; runpy.run_module('tests.robustness.mistakes', run_name='__main__')"
    outcomes = json.loads(run_python(code, cwd=ROOT, timeout=900).stdout)
    assert outcomes.keys() == MISTAKES.keys()
    wrong = {
        name: (error, message)
        for name, (error, message) in outcomes.items()
        if error not in MISTAKES[name][1] or MISTAKES[name][2] not in message
    }
    assert not wrong
