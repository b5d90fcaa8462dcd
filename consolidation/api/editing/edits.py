"""Apply a reviewer's own words to a pending change or to a note. Each edit is a logged change."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from consolidation.api import review
from consolidation.api.display import masked
from consolidation.api.editing import editable
from consolidation.api.editing.editable import unmasked
from consolidation.api.editing.summaries import SummaryUpdates
from consolidation.api.review import ReviewOutcome
from consolidation.changes import edits, log, proposals
from consolidation.changes.model import PERSON, Change, Draft, Edit, Kind, Revision, Status, Verdict
from consolidation.errors import ConflictError, UsageError
from consolidation.focus import new_run_id
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Claim, Note, Part
from consolidation.scope import Scope
from consolidation.stages.check import corrections, removals
from consolidation.stages.check.corrections import with_bodies, with_copies
from consolidation.stages.check.summaries import (
    file_after,
    summaries_of,
    summary_after,
    summary_edits,
    summary_source,
)
from consolidation.store.database import open_store
from consolidation.text.hashing import digest
from consolidation.text.phrases import smallest_edit, wording
from consolidation.text.sentences import one_line
from consolidation.verify.verdicts import VerifiedFinding

_LIST_AND_QUOTE_MARKERS = re.compile(r"(?:[ \t>]*(?:[-*+]|\d{1,9}[.)])(?=\s))*[ \t>]*")


def amend(
    scope: Scope, change_id: str, texts: Sequence[str], summaries: Mapping[str, str] | None = None
) -> ReviewOutcome:
    """Apply a pending change in other words, one text for each claim. An empty text withdraws it.

    Words that would change nothing reject the change. Descriptions and index lines follow. For one
    that cannot, `SummaryError` gives the key under which to put its new text into `summaries`.
    """
    (change,) = review.find(scope, [change_id])
    shown = [offered.text.strip() for offered in editable.editable_texts(scope, change)]
    texts = [text.replace("\r\n", "\n") for text in texts]
    if change.status not in (Status.PROPOSED, Status.CONFLICT):
        raise UsageError(f"{change.id} is {change.status}, so it cannot be edited.")
    if len(texts) != len(shown):
        raise UsageError(f"{change.id} has {len(shown)} passages to edit, not {len(texts)}.")
    if [text.strip() for text in texts] == shown:
        if change.kind is Kind.FLAG:
            raise UsageError("The text is as it was. Change it, or dismiss or keep the doubt.")
        return review.apply(scope, [change.id])
    redraft = _amended_correction if change.revisions else _amended_edits
    draft = redraft(scope, change, texts, SummaryUpdates(scope, summaries))
    if draft is None:
        return review.reject(scope, [change.id])
    draft = draft.model_copy(update={"reason": f"{change.reason} Edited on review."})
    logged = proposals.record(scope, change.run, PERSON, draft)
    with open_store(scope) as db:
        log.update(db, change, status=Status.SUPERSEDED, remark=f"Edited into {logged.id}.")
    return review.apply(scope, [logged.id])


def edit_note(
    scope: Scope,
    note_id: str,
    text: str,
    was: str | None = None,
    summaries: Mapping[str, str] | None = None,
) -> ReviewOutcome:
    """Give a note a new body. With `was`, the body as it was shown, a newer edit is a conflict."""
    memory, note = _unchanged_note(scope, note_id, was)
    text = unmasked(scope, note.text, text.replace("\r\n", "\n").strip("\n").rstrip())
    if not text:
        raise UsageError(f"{note.id} would be empty. Delete it instead.")
    document, updates = memory.documents[note.path], SummaryUpdates(scope, summaries)
    whole = document.text[: note.start] + text + document.text[note.end :]
    shown = {summary: summary.text for summary in summaries_of(memory, note)}
    updates.follow(note, shown, [(note.text, text)], text if note.is_file else whole)
    body = [edits.replace_span(document, note.start, note.end, text)] if text != note.text else []
    changed = [*body, *summary_edits(memory.documents, updates.changed())]
    return _write_note(scope, note, Kind.REWRITE, "Edited", changed) if changed else ReviewOutcome()


def delete_note(scope: Scope, note_id: str, was: str | None = None) -> ReviewOutcome:
    """Retire a note with its index lines. An undo brings it back."""
    memory, note = _unchanged_note(scope, note_id, was)
    return _write_note(scope, note, Kind.RETIRE, "Deleted", removals.remove_note(memory, note))


def apply_draft(scope: Scope, draft: Draft) -> ReviewOutcome:
    """Log a person's draft and apply it. Raise `ConflictError` if its old text is not there."""
    return review.apply(scope, [proposals.record(scope, new_run_id(), PERSON, draft).id])


def _unchanged_note(scope: Scope, note_id: str, was: str | None) -> tuple[Memory, Note]:
    memory = load_memory(scope)
    note = memory.by_id.get(note_id)
    if not note or (was is not None and was.split() != masked(scope, note.text).split()):
        raise ConflictError(f"{note_id} has changed or gone since it was shown. Look at it again.")
    return memory, note


def _write_note(
    scope: Scope, note: Note, kind: Kind, verb: str, changed: Iterable[Edit]
) -> ReviewOutcome:
    """Apply edits to a note, and take what was proposed for its old text out of the inbox."""
    slot, reason = f"edit:{digest(note.id)}", f"{verb} on review."
    draft = Draft(kind=kind, slot=slot, reason=reason, notes=(note.path,), edits=tuple(changed))
    outcome = apply_draft(scope, draft)
    proposals.drop_stale(scope, load_memory(scope).claims)
    return outcome


def _amended_edits(
    scope: Scope, change: Change, texts: Sequence[str], updates: SummaryUpdates
) -> Draft | None:
    """Draft a change that is no correction again with these texts. None if it would add nothing."""
    if change.kind is Kind.ADD and not any(map(str.strip, texts)):
        return None
    if not all(map(str.strip, texts)):
        raise UsageError(f"{change.id} would lose text if a passage were empty. Reject it instead.")

    def with_text(edit: Edit, text: str) -> str:
        if not (added := editable.added_note(change, edit)):
            old = edit.new or ""
            return unmasked(scope, old, text) + old[len(old.rstrip()) :]
        document, note = added
        text = unmasked(scope, note.text, text.lstrip("\n"))
        updates.follow(note, {s: s.text for s in note.summaries}, [(note.text, text)], text)
        head = document.text[: note.start]
        for summary, new in updates.changed().items():
            source = summary_source(document, summary, new)
            head = head[: summary.start] + source + head[summary.end :]
        return head + text + document.text[note.end :]

    typed = map(str.rstrip, texts)
    changed = tuple(
        e.model_copy(update={"new": with_text(e, next(typed))}) if editable.writes_text(e) else e
        for e in change.edits
    )
    fields = {name: getattr(change, name) for name in Draft.model_fields}
    return Draft(**fields | {"edits": changed})


def _amended_correction(
    scope: Scope, change: Change, texts: Sequence[str], updates: SummaryUpdates
) -> Draft | None:
    """Draft a correction again with these texts for its claims. None if the notes say just that."""
    memory = load_memory(scope)

    def finding(revision: Revision, text: str) -> VerifiedFinding:
        if not (claim := memory.claims.get(revision.claim)):
            raise ConflictError(f"{revision.path} has changed since {change.id} was proposed.")
        return VerifiedFinding(
            claim=claim,
            verdict=Verdict.OUTDATED if revision.verdict is Verdict.DISPUTED else revision.verdict,
            reason=change.reason,
            evidence=change.evidence,
            new=unmasked(scope, claim.text, text),
            dated=revision.held_from or datetime.now(UTC),
        )

    offered = {r.claim: finding(r, editable.proposed(r)) for r in change.revisions}
    groups = zip(editable.claim_groups(change), texts, strict=True)
    typed = [finding(revision, text.strip()) for copies, text in groups for revision in copies]
    if not (fixes := _fixes_of_every_copy(memory, typed)):
        return None
    final = {found.claim: found.new or "" for found in (*typed, *fixes)}
    kept = {claim.key for claim, text in final.items() if text}
    shown = [found for found in offered.values() if found.new or found.claim.key not in kept]
    _update_summaries(memory, updates, shown, fixes, final)
    return corrections.draft(memory, fixes, updates.changed())


def _fixes_of_every_copy(memory: Memory, typed: list[VerifiedFinding]) -> list[VerifiedFinding]:
    """Return the typed findings that change a claim, and one for each other copy of that claim."""
    by_wording = {wording(found.claim.text): found.new or "" for found in typed}
    fixes = [found for found in typed if (found.new or "").split() != found.claim.text.split()]
    fixes += [
        replace(copy, new=by_wording.get(wording(copy.claim.text), copy.new))
        for copy in with_copies(memory, with_bodies(memory, fixes))
        if copy.claim not in {found.claim for found in typed}
    ]
    return [replace(fix, new=_with_line_breaks(memory, fix.claim, fix.new or "")) for fix in fixes]


def _update_summaries(
    memory: Memory,
    updates: SummaryUpdates,
    shown: list[VerifiedFinding],
    fixes: list[VerifiedFinding],
    final: dict[Claim, str],
) -> None:
    """Take each summary from what the reviewer was `shown` to the `final` texts of the claims."""
    before = {found.claim: found.new or "" for found in shown}
    for path in dict.fromkeys(memory.by_id[claim.note].path for claim in final):
        own = [claim for claim in final if memory.by_id[claim.note].path == path]
        note = memory.by_id[own[0].note]
        if not (body := file_after(memory, note, fixes)) and note.is_file:
            continue
        earlier = [found for found in shown if memory.by_id[found.claim.note].path == path]
        was = file_after(memory, note, earlier)
        summaries = summaries_of(memory, note)
        start = {s: summary_after(s, earlier, was) for s in summaries if s not in final}
        updates.follow(note, start, [(before.get(c, c.text), final[c]) for c in own], body)
        for summary in (summary for summary in summaries if summary in final):
            updates.set(summary, final[summary], body)


def _with_line_breaks(memory: Memory, claim: Claim, text: str) -> str:
    """Indent typed line breaks for the claim's list item or quotation, or else keep its own."""
    if claim.part is not Part.BODY:
        return one_line(text)
    if "\n" not in text:
        return smallest_edit(claim.text, claim.text, text) if "\n" in claim.text else text
    source = memory.documents[claim.path].text
    line_start = source.rfind("\n", 0, claim.start) + 1
    markers = _LIST_AND_QUOTE_MARKERS.match(source, line_start, claim.start)
    indent = re.sub(r"[^>\t]", " ", markers[0] if markers else "")
    first, *rest = text.split("\n")
    return "\n".join([first, *(indent + line if line else indent.rstrip() for line in rest)])
