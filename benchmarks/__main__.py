"""Run the groups that are named, or all of benchmarks/groups/."""

import importlib
import pkgutil
import sys

from benchmarks import groups
from benchmarks.turns import end_workers

if __name__ == "__main__":
    known = [module.name for module in pkgutil.iter_modules(groups.__path__)]
    if set(sys.argv[1:]) - set(known):
        sys.exit(f"The groups are: {' '.join(known)}")
    print("Each row: tfbind's median time, then each peer's and the median ratio. Above 1×, tfbind is ahead.")
    for name in sys.argv[1:] or known:
        group = importlib.import_module(f"benchmarks.groups.{name}")
        print(f"\n{name}: {group.__doc__.splitlines()[0]}", flush=True)
        group.run()
        end_workers()
