"""Commands that start clusters, each in a network namespace that has only loopback."""

import contextlib
import os
import signal
import subprocess
import sys

from tests.harness.processes import ROOT


def isolated(*args, timeout=200, env=None, or_plain=True):
    """The finished `python ARGS...`. Nothing that it started outlives it."""
    command = [
        sys.executable,
        ROOT / "tools" / "loopback.py",
        *["--or-plain"] * or_plain,
        sys.executable,
        *map(str, args),
    ]
    environment = {key: value for key, value in os.environ.items() if key != "TF_CPP_MIN_LOG_LEVEL"} | (
        env or {}
    )
    options = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command, env=environment, cwd=ROOT, start_new_session=True, **options) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def run_workers(count, *args, check=True):
    """`tfbind run --workers`."""
    done = isolated("-m", "tfbind", "run", "--workers", count, *args)
    assert not check or done.returncode == 0, done.stderr
    return done
