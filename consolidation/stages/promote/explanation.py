"""Say why each line enters or leaves the list, or is kept out."""

from collections.abc import Callable, Iterator

from consolidation.memory.encoding import readable
from consolidation.stages.promote.budget import Budget
from consolidation.stages.promote.plan import Item, Plan
from consolidation.tally import counted
from consolidation.text.words import estimate_tokens

_NAMED = 10


def explanation(plan: Plan) -> str:
    """A summary, then a line for each move."""
    budget, place = plan.survey.budget, f" to {plan.overflow.path}" if plan.overflow else ""
    done = [f"promotes {counted(len(plan.promoted), 'note')}"] * bool(plan.promoted)
    done += [f"demotes {counted(len(plan.demoted), 'line')}{place}"] * bool(plan.demoted)
    summary = ", ".join(done) or "brings the list in step with the files"
    texts = budget.text, plan.index.listing(plan.texts)
    before, after = (estimate_tokens(readable(text)) for text in texts)
    limit = f", of {plan.survey.scope.options.budget:,}" * budget.is_set
    sizes = f"The list goes from {before:,} to {after:,} tokens{limit}."
    head = f"{summary[0].upper()}{summary[1:]}. {sizes}"
    return "\n".join(filter(None, [head, host_overflow(budget, plan.index.path), *_moves(plan)]))


def host_overflow(budget: Budget, path: str) -> str:
    if not (unseen := budget.cut_by_host()[1]):
        return ""
    lines = f"{budget.host.lines:,} lines or " if budget.host.lines < float("inf") else ""
    return (
        f"Overflow: the host loads {lines}{max(budget.host.bytes, 0):,} bytes of {path}, "
        f"so sessions did not see its last {counted(len(unseen.splitlines()), 'line')}."
    )


def refused(plan: Plan, wanted: Callable[[Item], bool] = lambda _: True) -> list[tuple[Item, str]]:
    """Each note that is kept out, with the reason, best first."""
    barred = [(item, why) for item, why in plan.barred if not item.is_listed and wanted(item)]
    full = [(item, f"no room; {item.rank.reason}") for item in filter(wanted, plan.refused)]
    return sorted([*barred, *full], key=lambda pair: pair[0].order)


def _moves(plan: Plan) -> Iterator[str]:
    for item in plan.promoted:
        yield f"Promoted {_name(item)}: {item.rank.reason}."
    for item in plan.demoted:
        cause = "" if item.rank.discredited else "no room; "
        yield f"Demoted {_name(item)}: {cause}{item.rank.reason}."
    # A line that was demoted earlier was explained then.
    kept_out = refused(plan, lambda item: not item.source)
    yield from (f"Not promoted, {item.path}: {why}." for item, why in kept_out[:_NAMED])
    if len(kept_out) > _NAMED:
        yield f"`dream injected` gives the reasons for {len(kept_out) - _NAMED:,} more."


def _name(item: Item) -> str:
    return item.path if item.note == item.path else f"“{item.title}” of {item.path}"
