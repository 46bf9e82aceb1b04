"""A recorded profile as text, and as a timeline in the Trace Event format, which Perfetto opens."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tfbind._replay.repeats import REPEATS
from tfbind._runtime.origins import Origin
from tfbind.profiler._recorder import MOST_EVENTS, Recorder

_WORK = {"backward": "The backward pass", "update": "The optimizer's update"}


def _time(nanoseconds: float) -> str:
    return f"{nanoseconds / 1e9:.2f} s" if nanoseconds >= 1e9 else f"{nanoseconds / 1e6:.1f} ms"


def _line(origin: Origin | None) -> str:
    return str(origin or "(no line)")


def _tables(recorder: Recorder, rows: int) -> Iterator[str]:
    found: list[Any] = [(key, *totals) for key, totals in list(recorder.ops.items())]
    found += [row for inside in list(recorder.functions.values()) for row in inside.ops()]
    by_op, calls, kernels, by_both = (Counter[Any]() for _ in range(4))
    for (name, line), count, spent in found:
        by_op[name] += spent
        calls[name] += count
        kernels[line] += spent
        by_both[name, line] += spent
    busiest = {name: line for (name, line), _ in reversed(by_both.most_common())}
    yield f"\nBy op\n{'Time':>10} {'Calls':>9}  {'Op':<32} Mostly at"
    for name, spent in by_op.most_common(rows):
        yield f"{_time(spent):>10} {calls[name]:>9,}  {name:<32} {_line(busiest[name])}"
    python = recorder.sampled - recorder.native
    yield f"\nBy line\n{'Time':>10} {'Python':>10} {'Kernels':>10}  Line"
    for line, spent in (python + kernels).most_common(rows):
        times = " ".join(f"{_time(x):>10}" for x in (spent, python[line], kernels[line]))
        yield f"{times}  {_line(line)}  {line.text[:60] if line else ''}".rstrip()


def _retraces(recorder: Recorder) -> Iterator[str]:
    groups: dict[tuple[str, Origin | None], list[tuple[str, int]]] = {}
    for name, cause, line, spent in recorder.traces:
        if cause:
            groups.setdefault((name, line), []).append((cause, spent))
    yield "\nRetraces" if groups else "\nNo function was traced twice."
    for (name, line), traces in groups.items():
        yield f"  {name} at {_line(line)}: {len(traces)} more, in {_time(sum(x for _, x in traces))}"
        alike: dict[str, list[str]] = {}
        for cause, _ in traces:
            alike.setdefault(re.sub(r" was .*\)", "", cause), []).append(cause)
        yield from (f"    {len(causes)}× as when {causes[0]}" for causes in alike.values())


def _misses(recorder: Recorder) -> Iterator[str]:
    often = [(key, count) for key, count in recorder.misses.most_common() if count >= REPEATS]
    yield "\nOff the fast path" if often else "No repeated step was kept off the fast path."
    for (work, reason, line), count in often:
        yield f"  {_WORK.get(work, work)} at {_line(line)}, {count:,} times: {reason}."


def text(recorder: Recorder, rows: int = 12) -> str:
    """The report, with so many rows in each table."""
    whole = max(1, recorder.end - recorder.start - recorder.own_time)
    kernels = min(whole, recorder.kernel_time)
    tracing = sum(event.end - event.start for event in _outermost(recorder))
    head = (
        f"{_time(whole)} in all: kernels {_time(kernels)} ({kernels / whole:.0%}), "
        f"Python {_time(whole - kernels)} ({1 - kernels / whole:.0%}), of which tracing {_time(tracing)}."
    )
    if recorder.other_threads:
        head += f" Meanwhile, other threads spent {_time(recorder.other_threads)} in kernels."
    cut = [f"The timeline has only the first {MOST_EVENTS:,} events."] * (len(recorder.events) >= MOST_EVENTS)
    return "\n".join([head, *_tables(recorder, rows), *_retraces(recorder), *_misses(recorder), *cut])


def _outermost(recorder: Recorder) -> Iterator[Any]:
    """The traces that were not part of another."""
    start = recorder.end
    for event in reversed(recorder.events):
        if event.kind == "trace" and event.start < start:
            start = event.start
            yield event


def _plain(details: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, and no tensors."""
    return {name: x if isinstance(x, int) else str(x) for name, x in details.items()}


def timeline(recorder: Recorder) -> bytes:
    """The JSON of the timeline."""
    threads: dict[int, int] = {}
    events = [
        {
            "ph": "X",
            "cat": kind,
            "name": name,
            "ts": (start - recorder.start) / 1000,
            "dur": (end - start) / 1000,
            "pid": recorder.process,
            "tid": threads.setdefault(thread, len(threads)),
            "args": {"line": str(details)} if isinstance(details, Origin) else _plain(details or {}),
        }
        for kind, name, start, end, thread, details in recorder.events
    ]
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}).encode()
