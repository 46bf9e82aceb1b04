"""Look for calls that kill or hang the process: `python -m tools.fuzz ops --cases 500 --only Sparse`.

Each line of output is one such call. The exit status is 1 if there was any.
"""

import argparse
import re
import sys

import tfbind as tf
from tests.fuzzing import files, runner, targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    modes = "; ".join(f"{name}: {meaning}" for name, meaning in targets.MODES.items())
    parser.add_argument("what", choices=["functions", "objects", "ops", "files"])
    parser.add_argument("--mode", choices=targets.MODES, default="eager", help=modes)
    parser.add_argument("--cases", type=int, default=200, help="per call, op or kind of file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the names of records or ops")
    options = parser.parse_args()
    if options.what == "ops" and options.mode not in ("eager", "graph", "unwritten"):
        parser.error("ops are fuzzed in the modes eager, graph and unwritten")

    tf.config.threading.set_intra_op_parallelism_threads(1)

    if options.what == "ops":
        found = targets.raw_ops(options.mode, targets.working_calls())
    elif options.what == "files":
        found = files.targets()
    else:
        found = getattr(targets, options.what)(options.mode)
    chosen = [target for target in found if re.search(options.only, target.name)]
    deaths = 0
    for death in runner.fuzz(chosen, options.cases, options.seed):
        deaths += 1
        print(*death, sep=" | ", flush=True)
    print(f"{deaths} deaths in {len(chosen)} targets", file=sys.stderr)
    return int(deaths > 0)


if __name__ == "__main__":
    sys.exit(main())
