"""The promote stage: propose the injected list as one change, which loses no line of the user's."""

from math import inf
from pathlib import PurePosixPath

from consolidation.changes import edits
from consolidation.changes.model import LIST_SLOT, Change, Draft, Edit, Hold, Kind
from consolidation.engines.protocol import Engine
from consolidation.memory.compose import note_file
from consolidation.memory.hosts.layout import Host
from consolidation.memory.parsing import BLOCK_END, BLOCK_START, marked_block
from consolidation.night_context import NightContext
from consolidation.stages.promote.index_file import IndexFile
from consolidation.stages.promote.injected_list import InjectedList
from consolidation.stages.promote.lines import record_own_lines
from consolidation.stages.promote.selection import ListCandidate, ListSelection
from consolidation.stages.proposing import propose
from consolidation.store.database import Database, open_store
from consolidation.store.listing import was_restructured
from consolidation.tally import Tally, counted
from consolidation.text.shortening import estimate_tokens

NAMED_IN_SUMMARY, NAMED_IN_REASON = 3, 10
"""How many of the notes that are kept out are named in the run's summary, and in the change."""


def promote(context: NightContext, engine: Engine) -> list[Change]:
    """Choose the lines of the list, and propose the change that leaves it with them."""
    if context.focus.dry_run:
        return []
    listed = InjectedList(context.scope, context.memory)
    if not listed.is_editable or not _check_markers(listed.index, context.tally):
        return propose(context, [], replacing=LIST_SLOT)
    with open_store(context.scope) as db:
        selection = ListSelection(db, listed)
        _report(selection, context.tally)
        written = (*selection.chosen, *selection.demoted)
        record_own_lines(db, (candidate.text for candidate in written if candidate.is_ours))
        return propose(context, _drafts(db, selection), replacing=LIST_SLOT)


def _check_markers(index: IndexFile, tally: Tally) -> bool:
    """Report a marked block whose markers do not pair up, and return whether they do.

    With a marker missing, there is no telling where the user's own text resumes.
    """
    markers = sum(line.rstrip() in (BLOCK_START, BLOCK_END) for line in index.text.split("\n"))
    if not index.block or markers == (2 if marked_block(index.text) else 0):
        return True
    remedy = f"Leave one {BLOCK_START} line and, after it, one {BLOCK_END} line, or neither."
    tally.problem(index.path, f"The list's markers do not pair up. {remedy}")
    return False


def _report(selection: ListSelection, tally: Tally) -> None:
    """Tell the run's summary what does not fit, and which lines lead nowhere."""
    listed, path = selection.listed, selection.listed.index.path
    if warning := _host_limit_warning(listed):
        tally.notice(warning)
    if not listed.size_with(selection.texts).within(listed.limit):
        tally.notice(
            f"The list in {path} is over its budget, and what would make it fit was declined or "
            "may not move. Shorten the file, or raise --budget."
        )
    for target in listed.missing_files():
        tally.problem(path, f"A line points to {target}, which does not exist. Mend or remove it.")
    expected = [(c, why) for c, why in selection.kept_out() if c.rank.proven]
    for candidate, why in expected[:NAMED_IN_SUMMARY]:
        tally.notice(f"Not in the list, {candidate.path}: {why}.")
    if len(expected) > NAMED_IN_SUMMARY:
        tally.notice("`dream injected` shows what else is kept out of the list, and why.")


def _drafts(db: Database, selection: ListSelection) -> list[Draft]:
    """Return the change, if one is needed. The first to move a user's line waits for review."""
    index = selection.listed.index
    if not (changed := (*_overflow_edits(selection), *index.edits_for(selection.texts))):
        return []
    moves_theirs = not all(candidate.is_ours for candidate in selection.demoted)
    moved = (candidate.path for candidate in (*selection.promoted, *selection.demoted))
    draft = Draft(
        kind=Kind.INJECT,
        slot=selection.slot,
        reason=_reason(selection),
        notes=tuple(dict.fromkeys([index.path, *moved])),
        edits=changed,
        hold=Hold.UNLESS_ALL if moves_theirs and not was_restructured(db) else Hold.NONE,
    )
    return [draft]


def _overflow_edits(selection: ListSelection) -> list[Edit]:
    """Return the edits that move demoted lines into the overflow file, and promoted ones out."""
    overflow, layout = selection.listed.overflow, selection.listed.memory.layout
    if not overflow:
        return []
    returning = {c.in_overflow for c in selection.promoted if c.in_overflow}
    if overflow.document and returning and not selection.overflows and not overflow.start:
        return [edits.delete(overflow.document)]
    texts = {piece: piece.text for piece in overflow.pieces if piece not in returning}
    demoted = sorted(selection.demoted, key=lambda candidate: candidate.piece.start)
    places = overflow.place(candidate.piece for candidate in demoted)
    texts |= {place: candidate.text for place, candidate in zip(places, demoted, strict=True)}
    if layout.host is not Host.LETTA:
        return overflow.edits_for(texts)
    header = note_file(layout, PurePosixPath(overflow.path).stem, "The rest of the index", "")
    return overflow.edits_for(texts, header.rstrip() + "\n\n")


def _reason(selection: ListSelection) -> str:
    """Return a summary of the change, and a line for each note that moves or is kept out."""
    listed, promoted, demoted = selection.listed, selection.promoted, selection.demoted
    destination = f" to {listed.overflow.path}" if listed.overflow else ""
    moves = [f"promotes {counted(len(promoted), 'note')}"] if promoted else []
    moves += [f"demotes {counted(len(demoted), 'line')}{destination}"] if demoted else []
    summary = ", ".join(moves) or "brings the list in step with the files"
    texts = listed.text, listed.index.loaded_text(selection.texts)
    before, after = (estimate_tokens(text) for text in texts)
    budget = f", of {listed.scope.options.budget:,}" if listed.has_budget else ""
    lines = [
        f"{summary[0].upper()}{summary[1:]}. "
        f"The list goes from {before:,} to {after:,} tokens{budget}.",
        _host_limit_warning(listed),
    ]
    lines += [f"Promoted {_name(candidate)}: {candidate.rank.reason}." for candidate in promoted]
    for candidate in demoted:
        cause = "" if candidate.rank.discredited else "no room; "
        lines.append(f"Demoted {_name(candidate)}: {cause}{candidate.rank.reason}.")
    kept_out = selection.kept_out()
    lines += [f"Not promoted, {c.path}: {why}." for c, why in kept_out[:NAMED_IN_REASON]]
    if rest := kept_out[NAMED_IN_REASON:]:
        lines.append(f"`dream injected` gives the reasons for {len(rest):,} more.")
    return "\n".join(filter(None, lines))


def _host_limit_warning(listed: InjectedList) -> str:
    """Return a sentence on the lines that the host does not load, or "" if it loads them all."""
    limit, unseen = listed.host_limit, listed.split_at_host_limit()[1]
    if not unseen:
        return ""
    lines = f"{limit.lines:,} lines or " if limit.lines < inf else ""
    return (
        f"Overflow: the host loads {lines}{max(limit.bytes, 0):,} bytes of {listed.index.path}, "
        f"so sessions did not see its last {counted(len(unseen.splitlines()), 'line')}."
    )


def _name(candidate: ListCandidate) -> str:
    is_file = candidate.note == candidate.path
    return candidate.path if is_file else f"“{candidate.title}” of {candidate.path}"
