"""Which ops may run for all rows at once although they have state."""

from __future__ import annotations

from collections.abc import Iterator

from tfbind._dispatch.plan import Plan
from tfbind._graph.native_function import NativeFunction, functions_in
from tfbind._graph.subgraph_order import RANDOM, READS

# These have state, or may fail, but change nothing.
_OBSERVERS = READS | {
    "Assert",
    "CheckNumerics",
    "CheckNumericsV2",
    "DeepCopy",
    "LookupTableFindV2",
    "LookupTableSizeV2",
}


def is_random(plan: Plan) -> bool:
    """Whether an op draws from a stream of its own."""
    return plan.op.is_stateful and plan.type.startswith(RANDOM) and not plan.type.startswith("RandomShuffleQ")


def is_effect(plan: Plan) -> bool:
    """Whether it can be seen how often, and in which order, an op that holds no function has run."""
    return plan.op.is_stateful and not (plan.type in _OBSERVERS or is_random(plan))


def plans_within(plan: Plan) -> Iterator[Plan]:
    """The ops of the functions that an op holds, at any depth."""
    for function in functions_in(plan):
        for step in function.steps:
            yield step.plan
            yield from plans_within(step.plan)


def ordered_effect(function: NativeFunction) -> str | None:
    """The type of an op whose effect another op of `function` may see, so that rows must run one by one."""
    inner = [plan for step in function.steps for plan in plans_within(step.plan)]
    own = [step.plan for step in function.steps]
    stateful = [plan for plan in own + inner if plan.op.is_stateful and not any(functions_in(plan))]
    effects = [plan for plan in stateful if is_effect(plan)]
    others = [plan for plan in stateful if plan.type in _OBSERVERS]
    if len(effects) == 1 and effects[0] not in inner and (not others or effects[0].type == "PrintV2"):
        return None
    return effects[0].type if effects else None


def is_plain(function: NativeFunction) -> bool:
    """Whether it has no control flow, side effect or random op."""
    return not function.callees and all(
        step.plan.type in _OBSERVERS or not step.plan.op.is_stateful for step in function.steps
    )
