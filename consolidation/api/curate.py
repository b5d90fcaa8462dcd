"""Edits that a person or a live agent makes. Each is a change like any other, applied at once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from consolidation.api import review
from consolidation.api.review import Outcome
from consolidation.changes import edits, log, proposals
from consolidation.changes.model import PERSON, Change, Draft, Edit, Kind, Revision, Status, Verdict
from consolidation.errors import ConflictError, UsageError
from consolidation.focus import new_run_id
from consolidation.language import digest, first_sentence, smallest_edit
from consolidation.memory import Memory, load_memory
from consolidation.memory.encoding import readable
from consolidation.memory.front_matter import scalar
from consolidation.memory.notes import Note, Part
from consolidation.scope import Scope
from consolidation.stages import corrections
from consolidation.stages.copies import followed
from consolidation.store.database import open_store
from consolidation.transcripts.redaction import MASK, redact
from consolidation.verify.rulings import Ruling


@dataclass(frozen=True)
class Passage:
    """Text of a pending change that a person may reword, with secrets masked."""

    path: str
    text: str


def commit(scope: Scope, draft: Draft, author: str = PERSON, run: str | None = None) -> Outcome:
    """Log a draft and apply it. Raises `ConflictError` if its text is not there."""
    return review.apply(scope, [proposals.record(scope, run or new_run_id(), author, draft).id])


def passages(scope: Scope, change: Change) -> list[Passage]:
    """Each claim as a correction would leave it, or else each text that the change would write."""
    if change.revisions:
        return [Passage(r.path, r.old if r.new is None else r.new) for r in change.revisions]
    written = filter(_writes_text, change.edits) if not change.derived else ()
    return [
        Passage(edit.path, redact(readable(edit.new or ""), scope.options.redact))
        for edit in written
    ]


def amend(scope: Scope, change_id: str, texts: Sequence[str]) -> Outcome:
    """Apply a pending change with its passages reworded. An empty claim is withdrawn."""
    (change,) = review.find(scope, [change_id])
    shown = [passage.text for passage in passages(scope, change)]
    texts = [text.replace("\r\n", "\n") for text in texts]
    if change.status not in (Status.PROPOSED, Status.CONFLICT):
        raise UsageError(f"{change.id} is {change.status}, so it cannot be edited.")
    if len(texts) != len(shown):
        raise UsageError(f"{change.id} has {len(shown)} passages to edit, not {len(texts)}.")
    if [text.strip() for text in texts] == [text.strip() for text in shown]:
        return review.apply(scope, [change.id])
    drafts = (
        _recorrected(scope, change, texts)
        if change.revisions
        else [_reworded(scope, change, texts)]
    )
    reason = f"{change.reason} Edited on review."
    logged = [
        proposals.record(scope, change.run, PERSON, draft.model_copy(update={"reason": reason}))
        for draft in drafts
    ]
    with open_store(scope) as db:
        remark = f"Edited into {', '.join(new.id for new in logged) or 'no change'}."
        log.update(db, change, status=Status.SUPERSEDED, remark=remark)
    return review.apply(scope, [new.id for new in logged])


def edit_note(scope: Scope, note_id: str, text: str, was: str | None = None) -> Outcome:
    """Give a note a new body. With `was`, the body as it was shown, a newer edit is a conflict."""
    memory, note = _note(scope, note_id, was)
    text = _unmasked(scope, note.text, text.replace("\r\n", "\n").strip("\n").rstrip())
    if not text:
        raise UsageError(f"{note.id} would be empty. Delete it instead.")
    if text == note.text:
        return Outcome()
    body = edits.replace_span(memory.documents[note.path], note.start, note.end, text)
    changed = (body, *_summaries(memory, note, text))
    return commit(scope, _draft(Kind.REWRITE, note, "Edited on review.", changed))


def delete_note(scope: Scope, note_id: str, was: str | None = None) -> Outcome:
    """Retire a note with its index lines. Undo brings it back."""
    memory, note = _note(scope, note_id, was)
    removed = list(corrections.removal(memory, note))
    return commit(scope, _draft(Kind.RETIRE, note, "Deleted on review.", removed))


def _note(scope: Scope, note_id: str, was: str | None) -> tuple[Memory, Note]:
    memory = load_memory(scope)
    note = memory.by_id.get(note_id)
    shown = note and redact(readable(note.text), scope.options.redact)
    if not note or (was is not None and was.split() != (shown or "").split()):
        raise ConflictError(f"{note_id} has changed or gone since it was shown. Look at it again.")
    return memory, note


def _draft(kind: Kind, note: Note, reason: str, changed: Sequence[Edit]) -> Draft:
    slot = f"edit:{digest(note.id)}"
    return Draft(kind=kind, slot=slot, reason=reason, notes=(note.path,), edits=tuple(changed))


def _summaries(memory: Memory, note: Note, body: str) -> Iterator[Edit]:
    """The description and index line follow the body where they repeated it."""
    for summary in (summary for summary in note.summaries if summary.part is not Part.TITLE):
        text = followed(summary.text, note.text, body, body)
        if text != summary.text:
            document = memory.documents[summary.path]
            text = first_sentence(body) if text == body else " ".join(text.split())
            if summary.part is Part.DESCRIPTION:
                text = scalar(text, like=document.text[summary.start : summary.end])
            yield edits.replace_span(document, summary.start, summary.end, text)


def _writes_text(edit: Edit) -> bool:
    return bool(edit.new) and edit.new != edit.old


def _unmasked(scope: Scope, actual: str, typed: str) -> str:
    """What the person saw masked or decoded goes back as it was, where they left it alone."""
    shown = redact(readable(actual), scope.options.redact)
    originals = dict(zip(shown.split(), actual.split(), strict=False))
    aligned = len(shown.split()) == len(actual.split())
    if aligned and len(set(actual.split())) == len(originals):
        typed = re.sub(r"\S+", lambda word: originals.get(word[0], word[0]), typed)
    if typed.count(MASK) > actual.count(MASK):
        raise UsageError(
            f"The text has a secret shown as {MASK}. Remove it, or edit the file itself."
        )
    return typed


def _reworded(scope: Scope, change: Change, texts: Sequence[str]) -> Draft:
    typed = iter(texts)

    def reworded(edit: Edit) -> Edit:
        proposed = edit.new or ""
        text = _unmasked(scope, proposed, next(typed).rstrip())
        return edit.model_copy(update={"new": text + proposed[len(proposed.rstrip()) :]})

    changed = tuple(reworded(edit) if _writes_text(edit) else edit for edit in change.edits)
    return Draft(
        **{name: getattr(change, name) for name in Draft.model_fields} | {"edits": changed}
    )


def _recorrected(scope: Scope, change: Change, texts: Sequence[str]) -> list[Draft]:
    memory = load_memory(scope)

    def ruling(revision: Revision, typed: str) -> Ruling:
        claim = memory.claims.get(revision.claim)
        if claim is None:
            raise ConflictError(f"{revision.path} has changed since {change.id} was proposed.")
        new = _unmasked(scope, claim.text, " ".join(typed.split()))
        verdict = Verdict.OUTDATED if revision.verdict is Verdict.DISPUTED else revision.verdict
        return Ruling(
            claim=claim,
            verdict=verdict,
            reason=change.reason,
            evidence=change.evidence,
            new=new and smallest_edit(claim.text, claim.text, new),
            dated=revision.held_from or datetime.now(UTC),
        )

    rulings = [ruling(*pair) for pair in zip(change.revisions, texts, strict=True)]
    return corrections.drafts(memory, [r for r in rulings if r.new != r.claim.text])
