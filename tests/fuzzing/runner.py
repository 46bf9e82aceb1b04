"""Running cases in forked children, under caps on memory and time, and noting those that kill one.

The parent must have made no context. A target has a `name`, `seeds(rng)`, `mutate(rng, case)` and
`run(case)`. A case that draws a new error message is kept and mutated further.
"""

import mmap
import os
import pickle
import random
import re
import resource
import signal
import tempfile
import traceback
import warnings
from typing import NamedTuple

from tests.fuzzing.mutations import described

MEMORY = 3 << 30


class Death(NamedTuple):
    target: str
    cause: str
    case: str


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def in_child(work, log):
    """Run `work()` in a child whose output goes to the file `log`. Returns the exit code."""
    pid = os.fork()
    if not pid:
        try:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            cap_memory()
            warnings.simplefilter("ignore")
            work()
            os._exit(0)
        except BaseException:
            os.write(2, traceback.format_exc().encode())
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _outcome(target, case, seconds):
    # Both signals end the process, also in the middle of a kernel.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 4 * seconds + 2)
    try:
        target.run(case)
    except Exception as error:
        return re.sub(
            r"\[.*?\]|-?\d+|\b(float|u?int|complex|half|double|bool|string)", "", str(error).split("): ")[-1]
        )[:60]
    return ""


def _cause(code, log):
    if code in (-signal.SIGPROF, -signal.SIGALRM):
        return "too slow"
    log.seek(0)
    text = log.read().decode(errors="replace")
    if code > 0:
        raise RuntimeError(f"The fuzzer itself failed: {text[-1000:]}")
    last_words = re.findall(r"(?:Check failed|what\(\)): +(.{,90})", text)
    return " ".join([signal.Signals(-code).name, *last_words[-1:]])


def _only_takes_long(target, case, seconds):
    with tempfile.TemporaryFile() as log:
        return in_child(lambda: _outcome(target, case, seconds), log) == 0


def fuzz(targets, cases, seed=0, seconds=0.4, patience=4, most_deaths=3):
    """Yield a Death for each fatal one of `cases` cases per target.

    A case that takes more than `seconds` of processor time is run again alone, with `patience` seconds.
    """
    shared = mmap.mmap(-1, 1 << 24)  # where the child is, and what it has kept

    def work(first, start, kept):
        warm = False  # the first case pays for the context and for imports
        for at in range(first, len(targets)):
            target = targets[at]
            if at != first or not kept:
                seeds = target.seeds(random.Random(f"{seed} {target.name}"))
                kept = dict(enumerate(seeds))
            stored = pickle.dumps(kept)
            for index in range(start if at == first else 0, cases if kept else 0):
                rng = random.Random(f"{seed} {target.name} {index}")
                pool = list(kept.values())
                case = rng.choice(pool) if "" not in kept or rng.random() < 0.5 else kept[""]
                for _ in range(rng.choice([1, 1, 1, 2, 3])):
                    case = target.mutate(rng, case)
                shared.seek(0)
                pickle.dump((at, index, case, stored), shared)
                outcome = _outcome(target, case, seconds if warm else seconds + 5)
                warm = True
                if outcome not in kept and len(kept) < 60:
                    kept[outcome] = case
                    stored = pickle.dumps(kept)

    place, deaths = (0, 0, None), {}
    while place[0] < len(targets):
        with tempfile.TemporaryFile() as log:
            code = in_child(lambda place=place: work(*place), log)
            if not code:
                return
            cause = _cause(code, log)
        shared.seek(0)
        at, index, case, stored = pickle.load(shared)
        if cause != "too slow" or not _only_takes_long(targets[at], case, patience):
            yield Death(targets[at].name, cause, described(case))
        deaths[at] = deaths.get(at, 0) + (2 if cause == "too slow" else 1)
        place = (at + 1, 0, None) if deaths[at] >= most_deaths else (at, index + 1, pickle.loads(stored))
