"""`tfbind run`: a script in this process, as `python SCRIPT` would run it."""

from __future__ import annotations

import builtins
import importlib.machinery
import importlib.util
import os
import re
import runpy
import sys
from collections.abc import Sequence
from types import ModuleType, TracebackType

from tfbind._cli import Failure
from tfbind._hosting import redirect
from tfbind._missing import explanation


def _report_from_script(error: BaseException) -> None:
    """Leave our own frames out of the traceback. Python still decides how the process ends."""
    hook, frames = sys.excepthook, error.__traceback__ and error.__traceback__.tb_next

    def report(kind: type[BaseException], value: BaseException, _: TracebackType | None) -> None:
        hook(kind, value.with_traceback(frames), frames)
        missing = re.match(r"cannot import name '(\w+)' from '(tfbind[\w.]*)'", str(value))
        if missing and isinstance(value, ImportError):
            print(explanation(missing[2], missing[1]), file=sys.stderr)

    sys.excepthook = report


def _run_module(argv: Sequence[str]) -> None:
    if not argv:
        raise Failure("name the module to run after -m.", 2)
    redirect.install()
    if argv[0] == "pytest":  # whose parallel workers are new programs
        plugins = os.environ.get("PYTEST_PLUGINS"), "tfbind._hosting.at_import"
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))
    sys.argv[:] = argv
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = os.getcwd()
    if importlib.util.find_spec(argv[0].partition(".")[0] or "-") is None:
        raise Failure(f"there is no module named {argv[0]!r}.", 2)
    runpy.run_module(argv[0], run_name="__main__", alter_sys=True)


def run_script(argv: Sequence[str]) -> None:
    """Run `argv[0]` as `__main__`. It stays that afterwards, for threads and exit handlers."""
    if not argv:
        raise Failure("name the script to run.", 2)
    if argv[0] == "-m":
        return _run_module(argv[1:])
    path = os.path.join(os.getcwd(), argv[0])
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        raise Failure(f"cannot open {argv[0]!r}: {error.strerror}.", 2) from None
    script = ModuleType("__main__")
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    vars(script).update(
        __file__=path, __cached__=None, __loader__=loader, __builtins__=builtins, __annotations__={}
    )
    sys.modules["__main__"] = sys.modules["__mp_main__"] = script
    redirect.install()
    sys.argv[:] = argv
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(script))
    except BaseException as error:
        _report_from_script(error)
        raise
