"""A seeded slice of what tools/fuzz.py does at length."""

from tests.harness.processes import ROOT, run_python

PRELUDE = """
    import tfbind as tf
    from tests.fuzzing import files, runner, targets
    from tfbind._dispatch import op_functions
    from tfbind._dispatch import guards
    from tfbind._dispatch import opdef

    tf.config.threading.set_intra_op_parallelism_threads(1)

    def report(chosen, cases):
        assert chosen
        for death in runner.fuzz(chosen, cases, seconds=3, patience=10):
            print(*death)
"""


def deaths(code):
    return run_python(PRELUDE + "    " + code, cwd=ROOT, timeout=900).stdout.splitlines()


def test_public_functions_survive():
    assert not deaths("report(targets.functions('eager')[::5], 12)")


def test_gradients_and_graphs_survive():
    assert not deaths("report(targets.functions('gradient')[1::20] + targets.functions('graph')[2::20], 8)")


def test_objects_and_passed_values_survive():
    assert not deaths("report(targets.objects('eager')[::4] + targets.functions('unsized')[3::60], 4)")


def test_damaged_files_survive():
    assert not deaths("report(files.targets(), 10)")


def test_guarded_ops_survive():
    assert not deaths("report([x for x in targets.raw_ops('eager', {}) if guards.guard_for(x.op)], 30)")


def test_the_fuzzer_finds_an_op_without_its_guard():
    code = "guards.guard_for = lambda op: None; report([targets.RawOp(opdef.get('LSTMBlockCell'), [], 'eager')], 30)"
    assert "SIGABRT" in deaths(code)[0]
