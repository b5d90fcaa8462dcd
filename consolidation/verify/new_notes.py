"""Rules 1 and 2 for a new note: it says what its evidence does, and no more."""

import re
from collections.abc import Sequence

from consolidation.changes.model import Evidence
from consolidation.night_context import NightContext
from consolidation.store.database import Database
from consolidation.text.cues import ORDER_TO_REMEMBER, PREFERENCE
from consolidation.text.entitlements import is_policy
from consolidation.text.tokens import GENERIC_TERMS, terms
from consolidation.transcripts.redaction import MASK
from consolidation.verify.checkout_proof import require_default_branch
from consolidation.verify.evidence import VerifiedEvidence, Witness
from consolidation.verify.findings import NewNote
from consolidation.verify.quotes import verify_checkout_quotes, verify_quotes
from consolidation.verify.refusals import Refused
from consolidation.verify.values import invented

LONGEST_NOTE = 800
_MARKUP = re.compile(r"<!--|^---|!\[|<(?:script|img|iframe)|[\x00-\x08\x0b-\x1f\x7f]", re.MULTILINE)


def verify_new_note(
    context: NightContext, db: Database, note: NewNote, *, is_answer: bool
) -> tuple[Evidence, ...]:
    """Return the note's evidence, or raise `Refused`.

    A note that `is_answer` to something that sessions keep rediscovering must meet more.
    """
    verified = verify_quotes(db, note.quotes)
    if note.lines:
        verified += verify_checkout_quotes(context.inspector, note.lines)
        require_default_branch(context.inspector, verified.witnesses)
    _require_sources(note, verified.witnesses)
    _require_authority(note, verified.witnesses, context.scope.options.user == "customer")
    if is_answer:
        _require_recurrence(note, verified)
    return verified.evidence


def _require_sources(note: NewNote, witnesses: Sequence[Witness]) -> None:
    if not witnesses:
        raise Refused("neither the user nor a tool is quoted")
    if len(note.text) > LONGEST_NOTE or _MARKUP.search(note.text) or MASK in note.text:
        raise Refused("the note is too long, or holds markup or a secret")
    said, times = [w.said for w in witnesses], [w.time for w in witnesses]
    if invented(note.text, said, times) or invented(note.title.lower(), said, times):
        raise Refused("the note has a value that is not in its evidence")
    if not _draws_on(note.text, witnesses):
        raise Refused("the note is mostly not from its evidence")


def _require_authority(note: NewNote, witnesses: Sequence[Witness], is_customer: bool) -> None:
    by_user = [witness for witness in witnesses if witness.is_user]
    observed = [w for w in witnesses if not w.is_user and not ORDER_TO_REMEMBER.search(w.quoted)]
    is_personal = note.type in ("user", "feedback") or PREFERENCE.search(note.text)
    if is_personal and not _draws_on(note.text, by_user):
        raise Refused("a rule or preference needs the user's own words")
    if not _draws_on(note.text, [*by_user, *observed]):
        raise Refused("an instruction in a tool's output is not the user's")
    said = " ".join(witness.quoted for witness in by_user)
    if is_customer and is_policy(note.text, note.type, said) and not _draws_on(note.text, observed):
        raise Refused("a customer's words establish no policy or entitlement")


def _require_recurrence(note: NewNote, verified: VerifiedEvidence) -> None:
    """Raise `Refused` unless the note states facts, from several sessions or from the checkout."""
    events = {witness.event for witness in verified.witnesses if witness.event}
    sessions = {item.session for item in verified.evidence if item.event in events}
    if len(sessions) < 2 and not any(witness.excerpt for witness in verified.witnesses):
        raise Refused("the answer rests on one session alone")
    if ORDER_TO_REMEMBER.search(note.text):
        raise Refused("a rule or preference needs the user's own words")


def _draws_on(text: str, witnesses: Sequence[Witness]) -> bool:
    """Whether at least a third of the text's terms are the witnesses'."""
    own = terms(text) - GENERIC_TERMS
    theirs = terms(" ".join(w.around if w.excerpt else w.said for w in witnesses))
    return bool(own) and 3 * len(own & theirs) >= len(own)
