"""Whether a wiki with no subject is still needed, to keep the notes within reach."""

from pathlib import PurePosixPath

from consolidation.memory.dates import dates_in
from consolidation.memory.layout import Host
from consolidation.scope import Scope
from consolidation.stages.promote.budget import Budget
from consolidation.stages.promote.offers import topic_line
from consolidation.stages.promote.reach import Reach
from consolidation.stages.wiki.outline import Outline


def needs_index(scope: Scope, outline: Outline) -> bool:
    """Whether there is a note that the list does not lead to and will not take.

    Promote runs later in the night, so the answer must not change when it moves a line.
    """
    memory = outline.library.memory
    layout, budget = memory.layout, Budget(memory, scope.options)
    lists = [path for path in (layout.index, layout.overflow) if path]
    reached = Reach(memory).from_lists(lists)
    unreached = [path for path in outline.others if path not in reached]
    if not unreached and not (outline.others and outline.index_path in memory.pages):
        return False
    if not lists or layout.host is Host.OPENCLAW:
        return True
    if any(dates_in(PurePosixPath(path).name) for path in outline.others):
        return True  # A daily note gets no line until it has proved its worth.
    overflow = memory.documents.get(layout.overflow or "")
    lines = (topic_line(scope, memory, path) or f"- [{path}]({path})\n" for path in unreached)
    return bool(overflow) or not budget.size(budget.text + "".join(lines)).within(budget.own)
