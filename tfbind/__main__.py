"""The command line: `tfbind` and `python -m tfbind`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from tfbind._cli import Failure


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tfbind", description="TensorFlow's kernels through its C API.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="run a TensorFlow script, unmodified",
        description="Run a script with tfbind as its `tensorflow` and `keras`, and pass on its exit status.",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS...]",
        allow_abbrev=False,
    )
    run.add_argument("--workers", type=int, metavar="N", help="run it in a cluster of N local processes")
    profile = commands.add_parser(
        "profile",
        help="run a script, and show where its time goes",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS...]",
        allow_abbrev=False,
    )
    profile.add_argument("--timeline", metavar="FILE", help="where to write it (default: SCRIPT.trace.json)")
    profile.add_argument("--rows", type=int, default=12, metavar="N", help="of each table (default: 12)")
    for each in run, profile:
        each.add_argument(
            "-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does"
        )
        each.add_argument(
            "argv", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS...]", help="as for `python`"
        )
    check = commands.add_parser("check", help="list the TensorFlow names in a script that tfbind lacks")
    what = check.add_mutually_exclusive_group(required=True)
    what.add_argument("files", nargs="*", default=[], metavar="FILE", help="a script or a notebook")
    what.add_argument("--all", action="store_true", help="list every public name that tfbind lacks")
    commands.add_parser("info", help="show the native library in use, its version and the devices")
    inspect = commands.add_parser(
        "inspect", help="list a checkpoint's variables or a SavedModel's signatures"
    )
    inspect.add_argument(
        "path", metavar="PATH", help="a checkpoint's prefix or folder, or a SavedModel's folder"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Carry out one command. The status is 1 for a file that cannot be read, and 2 for a wrong argument."""
    options = _parser().parse_args(argv)
    try:
        if options.command == "check":
            from tfbind._cli import checks

            return checks.list_all() if options.all else checks.check(options.files)
        if options.command in ("run", "profile"):
            script = options.argv[1:] if options.argv[:1] == ["--"] else options.argv
            script = script if options.module is None else ["-m", *options.module, *options.argv]
            if options.command == "profile":
                from tfbind._cli.profiles import profile_script

                profile_script(script, options.timeline, options.rows)
            elif options.workers is None:
                from tfbind._cli.scripts import run_script

                run_script(script)
            else:
                from tfbind._cli.workers import run_workers

                run_workers(options.workers, script)
        else:
            from tfbind._cli import reports

            reports.show(reports.info() if options.command == "info" else reports.contents(options.path))
    except Failure as failure:
        print(f"tfbind {options.command}:", *str(failure).splitlines(), file=sys.stderr)
        return failure.status
    return 0


if __name__ == "__main__":
    sys.exit(main())
