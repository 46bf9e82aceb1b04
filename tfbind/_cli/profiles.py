"""`tfbind profile`: a script as `tfbind run` runs it, and then where its time went."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from tfbind._atomic_write import write_whole
from tfbind._cli import Failure
from tfbind._cli.scripts import run_script
from tfbind.profiler import _report
from tfbind.profiler._recorder import Recorder


def profile_script(argv: Sequence[str], timeline: str | None, rows: int) -> None:
    """The report also comes if the script fails or is interrupted."""
    name = Path(next((x for x in argv[:2] if x != "-m"), "")).stem
    path = Path(timeline or f"{name}.trace.json").absolute()
    if rows < 1:
        raise Failure("--rows must be at least 1.", 2)
    if not os.access(path.parent, os.W_OK) or path.is_dir():
        raise Failure(f"cannot write the timeline to {path}. Name another file with --timeline.", 2)
    recorder, has_run = Recorder(), True
    try:
        run_script(argv)
    except Failure:
        has_run = False
        raise
    finally:
        recorder.stop()
        if has_run and os.getpid() == recorder.process:
            print(f"\n{_report.text(recorder, rows)}", flush=True)
            write_whole(str(path), _report.timeline(recorder))
            print(f"The timeline is in {path}. Open it at https://ui.perfetto.dev.")
