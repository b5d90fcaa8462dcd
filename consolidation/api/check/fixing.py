"""Write the corrections of `dream check` into the work tree. Git, not the journal, undoes them."""

from collections import defaultdict
from collections.abc import Mapping

from consolidation.changes import disk, edits
from consolidation.changes.plan import plan
from consolidation.errors import ConflictError
from consolidation.memory import Memory
from consolidation.memory.notes import Claim
from consolidation.stages.check.removals import cuts
from consolidation.tally import Tally


def fix_files(memory: Memory, corrected: Mapping[Claim, str | None], tally: Tally) -> list[Claim]:
    """Write the corrections, and return their claims. A file is edited whole or not at all."""
    by_file: dict[str, dict[Claim, str]] = defaultdict(dict)
    for claim, new in corrected.items():
        if new is not None:
            by_file[claim.path][claim] = new
    done: list[Claim] = []
    for path, own in by_file.items():
        document = memory.documents[path]
        spans = [(claim.start, claim.end, new) for claim, new in own.items() if new]
        withdrawn = [(claim.start, claim.end) for claim, new in own.items() if not new]
        spans += [(start, end, "") for start, end in cuts(document.text, withdrawn)]
        changed = [edits.replace_span(document, *span) for span in spans]
        try:
            (write,) = plan(memory.layout, changed)
            try:
                disk.stage(write, memory.layout.root)
                done += own if disk.commit(write) else ()
            finally:
                disk.staged_copy(write.file).unlink(missing_ok=True)
        except (ConflictError, OSError) as error:
            tally.problem(path, f"It was not edited: {error}")
    return done
