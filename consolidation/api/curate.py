"""Edits that a person or a live agent makes. Each is a change like any other, applied at once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from consolidation.api import review
from consolidation.api.passages import (
    added_notes,
    claim_groups,
    masked,
    passages,
    proposed,
    writes_text,
)
from consolidation.api.review import Outcome
from consolidation.api.summaries import Summaries, unmasked
from consolidation.changes import edits, log, proposals
from consolidation.changes.model import PERSON, Change, Draft, Edit, Kind, Revision, Status, Verdict
from consolidation.errors import ConflictError, UsageError
from consolidation.focus import new_run_id
from consolidation.memory import Memory, load_memory
from consolidation.memory.notes import Claim, Note, Part
from consolidation.scope import Scope
from consolidation.stages.check import corrections
from consolidation.stages.check.copies import summary_after, with_bodies, with_copies, wording
from consolidation.store.database import open_store
from consolidation.text.words import digest, smallest_edit
from consolidation.verify.verdicts import VerifiedFinding

_MARKERS = re.compile(r"(?:[ \t>]*(?:[-*+]|\d{1,9}[.)])(?=\s))*[ \t>]*")


def commit(scope: Scope, draft: Draft, author: str = PERSON, run: str | None = None) -> Outcome:
    """Log a draft and apply it. Raises `ConflictError` if its text is not there."""
    return review.apply(scope, [proposals.record(scope, run or new_run_id(), author, draft).id])


def amend(
    scope: Scope, change_id: str, texts: Sequence[str], summaries: Mapping[str, str] | None = None
) -> Outcome:
    """Apply a pending change in other words, one text for each claim. An empty claim is withdrawn.

    Words that would change nothing reject it. Descriptions and index lines follow. For one that
    cannot, `SummaryError` gives the key under which to put its new text into `summaries`.
    """
    (change,) = review.find(scope, [change_id])
    shown = [passage.text.strip() for passage in passages(scope, change)]
    texts = [text.replace("\r\n", "\n") for text in texts]
    if change.status not in (Status.PROPOSED, Status.CONFLICT):
        raise UsageError(f"{change.id} is {change.status}, so it cannot be edited.")
    if len(texts) != len(shown):
        raise UsageError(f"{change.id} has {len(shown)} passages to edit, not {len(texts)}.")
    if [text.strip() for text in texts] == shown:
        if change.kind is Kind.FLAG:
            raise UsageError("The text is as it was. Change it, or dismiss or keep the doubt.")
        return review.apply(scope, [change.id])
    reword = _recorrected if change.revisions else _reworded
    draft = reword(scope, change, texts, Summaries(scope, summaries or {}))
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
) -> Outcome:
    """Give a note a new body. With `was`, the body as it was shown, a newer edit is a conflict."""
    memory, note = _note(scope, note_id, was)
    text = unmasked(scope, note.text, text.replace("\r\n", "\n").strip("\n").rstrip())
    if not text:
        raise UsageError(f"{note.id} would be empty. Delete it instead.")
    document, worded = memory.documents[note.path], Summaries(scope, summaries or {})
    whole = document.text[: note.start] + text + document.text[note.end :]
    own = {summary: summary.text for summary in corrections.summaries_of(memory, note)}
    worded.follow(note, own, [(note.text, text)], text if note.is_file else whole)
    changed = [edits.replace_span(document, note.start, note.end, text)] * (text != note.text)
    changed += corrections.summary_edits(memory.documents, worded.settled())
    return _commit_to(scope, note, Kind.REWRITE, "Edited", changed) if changed else Outcome()


def delete_note(scope: Scope, note_id: str, was: str | None = None) -> Outcome:
    """Retire a note with its index lines. Undo brings it back."""
    memory, note = _note(scope, note_id, was)
    return _commit_to(scope, note, Kind.RETIRE, "Deleted", list(corrections.removal(memory, note)))


def _note(scope: Scope, note_id: str, was: str | None) -> tuple[Memory, Note]:
    memory = load_memory(scope)
    note = memory.by_id.get(note_id)
    if not note or (was is not None and was.split() != masked(scope, note.text).split()):
        raise ConflictError(f"{note_id} has changed or gone since it was shown. Look at it again.")
    return memory, note


def _commit_to(scope: Scope, note: Note, kind: Kind, verb: str, changed: list[Edit]) -> Outcome:
    """Write to a note, and take what was proposed for its old text out of the inbox."""
    slot, reason = f"edit:{digest(note.id)}", f"{verb} on review."
    draft = Draft(kind=kind, slot=slot, reason=reason, notes=(note.path,), edits=tuple(changed))
    outcome = commit(scope, draft)
    proposals.drop_stale(scope, load_memory(scope).claims)
    return outcome


def _reworded(
    scope: Scope, change: Change, texts: Sequence[str], worded: Summaries
) -> Draft | None:
    """A change that is no correction, with these texts. None if it would add nothing."""
    if change.kind is Kind.ADD and not any(map(str.strip, texts)):
        return None
    if not all(map(str.strip, texts)):
        raise UsageError(f"{change.id} would lose text if a passage were empty. Reject it instead.")
    typed = iter(texts)

    def reworded(edit: Edit) -> Edit:
        old, text = edit.new or "", next(typed).rstrip()
        for document, note in added_notes(change, edit):
            text = unmasked(scope, note.text, text.lstrip("\n"))
            worded.follow(note, {s: s.text for s in note.summaries}, [(note.text, text)], text)
            head = document.text[: note.start]
            for summary, new in worded.settled().items():
                source = corrections.summary_source(document, summary, new)
                head = head[: summary.start] + source + head[summary.end :]
            return edit.model_copy(update={"new": head + text + document.text[note.end :]})
        new = unmasked(scope, old, text) + old[len(old.rstrip()) :]
        return edit.model_copy(update={"new": new})

    changed = tuple(reworded(edit) if writes_text(edit) else edit for edit in change.edits)
    return Draft(
        **{name: getattr(change, name) for name in Draft.model_fields} | {"edits": changed}
    )


def _recorrected(
    scope: Scope, change: Change, texts: Sequence[str], worded: Summaries
) -> Draft | None:
    """A correction with these texts for its claims. None if they are the notes' own."""
    memory = load_memory(scope)
    offered = {r.claim: _ruling(scope, memory, change, r, proposed(r)) for r in change.revisions}
    typed = [
        _ruling(scope, memory, change, revision, text.strip())
        for copies, text in zip(claim_groups(change), texts, strict=True)
        for revision in copies
    ]
    by_wording = {wording(ruling.claim.text): ruling.new or "" for ruling in typed}
    fixes = [ruling for ruling in typed if (ruling.new or "").split() != ruling.claim.text.split()]
    fixes += [
        replace(copy, new=by_wording.get(wording(copy.claim.text), copy.new))
        for copy in with_copies(memory, with_bodies(memory, fixes))
        if copy.claim not in {ruling.claim for ruling in typed}
    ]
    if not fixes:
        return None
    fixes = [replace(fix, new=_fitted(memory, fix.claim, fix.new or "")) for fix in fixes]
    final = {ruling.claim: ruling.new or "" for ruling in (*typed, *fixes)}
    revived = {claim.key for claim, text in final.items() if text}
    # Summaries start from what the change would have made of them, which is what was shown.
    shown = [r for r in offered.values() if r.new or r.claim.key not in revived]
    before = {ruling.claim: ruling.new or "" for ruling in shown}
    for path in dict.fromkeys(memory.by_id[claim.note].path for claim in final):
        own = [claim for claim in final if memory.by_id[claim.note].path == path]
        note = memory.by_id[own[0].note]
        if not (body := corrections.file_after(memory, note, fixes)) and note.is_file:
            continue
        earlier = [r for r in shown if memory.by_id[r.claim.note].path == path]
        was = corrections.file_after(memory, note, earlier)
        summaries = corrections.summaries_of(memory, note)
        start = {s: summary_after(s, earlier, was) for s in summaries if s not in final}
        worded.follow(note, start, [(before.get(c, c.text), final[c]) for c in own], body)
        worded.take({summary: final[summary] for summary in summaries if summary in final}, body)
    return corrections.draft(memory, fixes, worded.settled())


def _ruling(
    scope: Scope, memory: Memory, change: Change, revision: Revision, text: str
) -> VerifiedFinding:
    claim = memory.claims.get(revision.claim)
    if claim is None:
        raise ConflictError(f"{revision.path} has changed since {change.id} was proposed.")
    return VerifiedFinding(
        claim=claim,
        verdict=Verdict.OUTDATED if revision.verdict is Verdict.DISPUTED else revision.verdict,
        reason=change.reason,
        evidence=change.evidence,
        new=unmasked(scope, claim.text, text),
        dated=revision.held_from or datetime.now(UTC),
    )


def _fitted(memory: Memory, claim: Claim, text: str) -> str:
    """Typed line breaks stay, within the claim's list item or quotation. Else its own do."""
    if claim.part is not Part.BODY:
        return " ".join(text.split())
    if "\n" not in text:
        return smallest_edit(claim.text, claim.text, text) if "\n" in claim.text else text
    source = memory.documents[claim.path].text
    markers = _MARKERS.match(source, source.rfind("\n", 0, claim.start) + 1, claim.start)
    indent = re.sub(r"[^>\t]", " ", markers[0] if markers else "")
    first, *rest = text.split("\n")
    return "\n".join([first, *(indent + line if line else indent.rstrip() for line in rest)])
